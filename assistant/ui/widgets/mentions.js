// Reports the mention that is being typed in a question, and lists what the server offers for it.
// Streamlit calls this again with each reply, so the list lives on `window`.
const BOXES = '[data-testid="stChatInputTextArea"], .st-key-edited_question textarea';
// The last @ or # before the caret that is not inside a word, as in an address or C#. Names may hold spaces.
const MENTION = /(?<![A-Za-z0-9@＠#＃/])(?:[@＠](?:\[\[)?[#＃]?|[#＃])(?:[^\s@＠#＃\]][^\n@＠#＃\]]{0,80})?$/;
const PAUSE_MS = 80;

const bare = (mention) => mention.normalize("NFKC").replace(/^@?(\[\[)?#?/, "").toLowerCase();

function element(name, className, textContent) {
  return Object.assign(document.createElement(name), { className, textContent });
}

function start() {
  const list = Object.assign(element("div", "fn-offers"), { id: "fn-offers", role: "listbox" });
  const mentions = { reply: { offers: [] }, draw };
  let box, from, dismissed, timer;
  let [typed, shown, chosen] = ["", [], 0];

  function read(field) {
    const found = field && MENTION.exec(field.value.slice(0, field.selectionStart));
    if (found?.index !== dismissed) dismissed = undefined;
    const now = found && dismissed === undefined ? found[0] : "";
    [box, from] = [field ?? box, found?.index];
    if (now === typed) return;
    [typed, chosen] = [now, undefined];
    clearTimeout(timer);
    if (typed) timer = setTimeout(() => mentions.ask(typed), PAUSE_MS);
    draw();
  }

  function draw() {
    const { reply } = mentions;
    const fresh = reply.typed === typed;
    // Until the reply comes, those that still fit stay, so that the list doesn't flicker.
    const fits = (offer) => `${offer.name}\n${offer.path}`.toLowerCase().includes(bare(typed));
    shown = typed && typed.startsWith(reply.typed) ? reply.offers.filter((offer) => fresh || fits(offer)) : [];
    // After a name that is typed in full, Enter sends the question.
    const whole = shown[0] && bare(shown[0].mention) === bare(typed);
    const current = Math.min(chosen ?? (whole ? -1 : 0), shown.length - 1);
    const rows = shown.map((offer, at) => {
      const row = Object.assign(element("div", `fn-offer fn-offer-${offer.kind}`), { id: `fn-offer-${at}` });
      Object.assign(row, { role: "option", ariaSelected: at === current, onclick: () => pick(offer) });
      row.append(element("span", "fn-offer-name", offer.name), element("span", "fn-meta", offer.hint));
      return row;
    });
    if (typed && fresh && reply.note) rows.push(element("div", "fn-offer fn-meta", reply.note));
    list.replaceChildren(...rows);
    list.dataset.current = current;
    box?.setAttribute("aria-autocomplete", "list");
    box?.setAttribute("aria-controls", list.id);
    box?.setAttribute("aria-activedescendant", rows[current]?.id ?? "");
    if (!rows.length || !box.isConnected) return list.remove();
    list.ariaLabel = reply.label;
    document.querySelector(".stApp").append(list);
    place();
    rows[current]?.scrollIntoView({ block: "nearest" });
  }

  // On the roomier side of the box, within what a phone's keyboard leaves.
  function place() {
    if (!list.isConnected) return;
    const { top, bottom, left, width } = (box.closest('[data-testid="stChatInput"]') ?? box).getBoundingClientRect();
    const above = top - visualViewport.offsetTop;
    const below = visualViewport.offsetTop + visualViewport.height - bottom;
    Object.assign(list.style, { left: `${left}px`, width: `${width}px`, maxHeight: `${Math.max(above, below) - 16}px` });
    list.style.top = `${above > below ? top - list.offsetHeight - 6 : bottom + 6}px`;
  }

  function pick(offer) {
    const joined = /^ /.test(box.value.slice(box.selectionStart)) ? 1 : 0;
    box.focus();
    box.setSelectionRange(from, box.selectionStart + joined);
    const at = from;
    // Unlike setting the value, this reaches Streamlit's own state and the undo history.
    document.execCommand("insertText", false, `${offer.mention} `);
    dismissed = at;
    read(box);
  }

  function onKey(event) {
    // An input method uses these keys to choose its characters. Safari says so only by the code.
    if (event.target !== box || !list.isConnected || event.isComposing || event.keyCode === 229) return;
    const current = Number(list.dataset.current);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && shown.length) {
      chosen = (Math.max(current, -Math.max(step, 0)) + step + shown.length) % shown.length;
      draw();
    } else if (event.key === "Escape") {
      dismissed = from;
      read(box);
    } else if (!event.shiftKey && shown.length && (event.key === "Tab" || (event.key === "Enter" && current >= 0))) {
      pick(shown[Math.max(current, 0)]);
    } else {
      if (event.key === "Enter") read(null);
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  const onChange = (event) => !event.isComposing && event.target.matches?.(BOXES) && read(event.target);
  for (const kind of ["input", "compositionend", "keyup", "click"]) document.addEventListener(kind, onChange);
  document.addEventListener("keydown", onKey, true);
  document.addEventListener("focusout", (event) => event.target === box && read(null));
  document.addEventListener("scroll", place, true);
  visualViewport.addEventListener("resize", place);
  // The box keeps the focus, and a phone its keyboard.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  // A question that is opened for editing is ready to be typed in.
  new MutationObserver(() => {
    const field = document.querySelector(".st-key-edited_question textarea:not([data-seen])");
    if (!field) return;
    field.dataset.seen = "";
    field.focus();
    field.setSelectionRange(field.value.length, field.value.length);
    // The page follows its end as it grows, which would push the box out of view.
    setTimeout(() => field.scrollIntoView({ block: "center" }), 300);
  }).observe(document.body, { childList: true, subtree: true });
  return mentions;
}

export default function ({ data, setStateValue }) {
  const mentions = (window.footnoteMentions ??= start());
  mentions.ask = (typed) => setStateValue("typed", typed);
  mentions.reply = data;
  mentions.draw();
}
