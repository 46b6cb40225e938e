// Opens, moves and closes the source beside an answer, all through the address, so that Back undoes it.
// Meanwhile it keeps the sentence where it was on the screen, and shows the lines of a mark that is pointed at.
const PANEL = ".st-key-source_panel";

export default function () {
  const state = (window.footnoteSources ??= {});
  state.stop?.();

  const find = (selector) => document.querySelector(selector);
  const asked = () => new URLSearchParams(location.search).get("cited");
  const markOf = (cited) => find(`.stMain [data-citation="${cited}"]:not(${PANEL} *)`);
  const go = (cited) => {
    const address = new URL(location);
    // Only opening adds to the history, so one Back closes the source after any number of sentences.
    const how = asked() ? "replaceState" : "pushState";
    const isOurs = !asked() || history.state?.isOurs;
    if (!cited && isOurs) return asked() && history.back();
    if (cited) address.searchParams.set("cited", cited);
    else address.searchParams.delete("cited");
    history[how]({ isOurs }, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  const move = (by) => {
    const [answer, place] = (asked() ?? "").split("-");
    const to = Number(place) + by;
    if (answer && to >= 0 && to < Number(find("[data-shown]")?.dataset.count)) go(`${answer}-${to}`);
  };

  // The text flows anew beside the source, and a chat that has just been drawn makes for its end.
  const hold = (cited) => {
    const until = (state.holding = performance.now() + 2000);
    const again = () => {
      if (state.holding !== until) return;
      const mark = state.clicked?.isConnected && state.clicked.dataset.citation === cited ? state.clicked : markOf(cited);
      if (mark?.offsetParent) {
        const { top } = mark.getBoundingClientRect();
        state.top ??= top > 120 && top < innerHeight - 160 ? top : innerHeight / 3;
        if (Math.abs(top - state.top) > 1) find(".stMain").scrollTop += top - state.top;
      }
      if (performance.now() < until) requestAnimationFrame(again);
    };
    again();
  };
  const follow = () => {
    if (state.pointed && !state.pointed.isConnected) hide();
    const note = find(`${PANEL} .fn-note:not([data-seen])`);
    const line = note?.querySelector(".fn-cited") ?? note?.querySelector(".fn-passage");
    if (line && note.clientHeight) {
      note.dataset.seen = "";
      note.scrollTop = line.offsetTop - Math.min(96, note.clientHeight / 4);
    }
    const head = find(`${PANEL} [data-shown]`);
    const shown = head?.dataset.shown;
    // Between two sentences, the panel is for a moment without its head.
    if (!shown && find(PANEL)) return;
    const current = shown ? [...document.querySelectorAll(`[data-marks~="${shown}"]`)] : [];
    for (const each of document.querySelectorAll("[data-examined]")) each.toggleAttribute("data-examined", current.includes(each));
    for (const each of current) each.toggleAttribute("data-examined", true);
    const panel = head?.closest(PANEL);
    if (panel && !panel.role) Object.assign(panel, { role: "dialog", tabIndex: -1, ariaLabel: head.dataset.name });
    if (shown === state.shown) return;
    const left = state.shown;
    state.shown = shown;
    if (shown) {
      if (shown !== state.placed) state.top = null;
      hold((state.placed = shown));
      // A button that was pressed has been drawn anew, and Enter should press it again.
      (panel.querySelector(`[data-move="${state.pressed}"]:enabled`) ?? panel).focus({ preventScroll: true });
    } else if (location.pathname + withoutSource() === state.page) {
      hold(left);
      state.isReturning = true;
      markOf(left)?.focus({ preventScroll: true });
      state.isReturning = false;
    }
    if (shown) state.page = location.pathname + withoutSource();
  };
  const withoutSource = () => {
    const query = new URLSearchParams(location.search);
    query.delete("cited");
    return query;
  };

  const hide = () => {
    state.pointed?.removeAttribute("aria-describedby");
    state.pointed = null;
    find(".fn-hint")?.remove();
  };
  const point = ({ target, type, pointerType }) => {
    const mark = target.closest?.(".fn-mark[data-verdict]");
    if (mark && mark === state.pointed) return;
    hide();
    if (!mark || pointerType === "touch" || state.isReturning) return;
    if (type === "focusin" && !mark.matches(":focus-visible")) return;
    const hint = Object.assign(document.createElement("div"), { className: "fn-hint", id: "fn-hint", role: "tooltip" });
    for (const [part, className] of [["lines", "fn-quote"], ["origin", "fn-meta"], ["verdict", "fn-meta"]]) {
      for (const textContent of mark.dataset[part].split("\n").filter(Boolean)) {
        hint.append(Object.assign(document.createElement("div"), { className, textContent }));
      }
    }
    find(".stApp").append(hint);
    (state.pointed = mark).setAttribute("aria-describedby", hint.id);
    const { left, top, bottom } = mark.getBoundingClientRect();
    hint.style.left = `${Math.max(8, Math.min(left - 24, innerWidth - hint.offsetWidth - 8))}px`;
    hint.style.top = `${bottom + hint.offsetHeight + 16 < innerHeight ? bottom + 6 : top - hint.offsetHeight - 6}px`;
  };

  const onClick = (event) => {
    const { target } = event;
    const away = target.closest("a[data-leave]");
    if (away && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      history.pushState({}, "", away.href);
      return dispatchEvent(new PopStateEvent("popstate"));
    }
    const { dataset } = (state.clicked = target.closest("[data-citation], [data-move], [data-close]")) ?? {};
    if (!dataset) return;
    hide();
    state.pressed = dataset.move;
    if (dataset.move) return move(Number(dataset.move));
    if (dataset.citation) [state.placed, state.top] = [dataset.citation, state.clicked.getBoundingClientRect().top];
    go(dataset.citation);
  };
  const onKey = (event) => {
    if (event.key === "Escape") hide();
    const isTaken = event.target.closest?.('input, textarea, [role="tab"], [role="menu"], .stDialog');
    if (!find(PANEL) || isTaken || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (event.key === "Escape") go(null);
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by && !event.target.closest?.(".fn-table")) move(by);
  };

  const listening = new AbortController();
  const on = (type, act) => document.addEventListener(type, act, { capture: true, signal: listening.signal });
  for (const type of ["wheel", "pointerdown", "keydown"]) on(type, () => (state.holding = null));
  for (const type of ["pointerover", "focusin"]) on(type, point);
  for (const type of ["wheel", "focusout"]) on(type, hide);
  on("click", onClick);
  on("keydown", onKey);
  const observer = new MutationObserver(follow);
  observer.observe(document.body, { childList: true, subtree: true });
  follow();
  return (state.stop = () => {
    listening.abort();
    observer.disconnect();
    hide();
    state.shown = undefined;
  });
}
