// What Streamlit has no option for: the document's language, its own few words, and closing the menus.

const NAMED = ["aria-label", "title", "placeholder"];
// Where Streamlit writes words of its own.
const ITS_OWN = '[role="listbox"], [data-testid="stStatusWidget"], [data-testid^="stSkip"]';
const LEAVES = 'a[href], :is(.st-key-new_conversation, .st-key-change_folder, [class*="st-key-resume_"]) button';
const CLOSERS = ["click", "keyup"];

export default function ({ data: { language, words } }) {
  document.documentElement.lang = language === "zh" ? "zh-CN" : language;
  const table = new Map(Object.entries(words).filter(([english, own]) => english !== own));
  // One that ends in a space is followed by a name.
  const openings = [...table.keys()].filter((english) => english.endsWith(" "));
  const translated = (text) => {
    const opening = openings.find((english) => text.startsWith(english));
    return table.get(text) ?? (opening ? table.get(opening) + text.slice(opening.length) : text);
  };
  const translate = () => {
    for (const name of NAMED) {
      for (const element of document.querySelectorAll(`:is(button, input, section, [role])[${name}]`)) {
        const text = element.getAttribute(name);
        const own = element.closest('[data-testid="stMultiSelect"]') ? translated(text) : table.get(text);
        if (own && own !== text) element.setAttribute(name, own);
      }
    }
    for (const element of document.querySelectorAll(ITS_OWN)) {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const node = texts.currentNode;
        // An option may be the user's own text, but only Streamlit's has a colon after its opening.
        const own = /^\w+: /.test(node.data) ? translated(node.data) : table.get(node.data);
        if (own && own !== node.data) node.data = own;
      }
    }
  };
  const observer = new MutationObserver(translate);
  if (table.size) {
    translate();
    observer.observe(document.body, { childList: true, subtree: true, characterData: true, attributeFilter: NAMED });
  }

  // A redraw replaces the menu's element, which would close it under the pointer.
  let menu = document.querySelector(".fn-more");
  const keeper = new MutationObserver(() => {
    const drawn = document.querySelector(".fn-more");
    if (!drawn || drawn === menu) return;
    if (menu?.open) drawn.open = true;
    menu = drawn;
  });
  keeper.observe(document.body, { childList: true, subtree: true });

  const close = ({ target, type, key }) => {
    if (type === "keyup" && key !== "Escape") return;
    if (key || !target.closest?.(".fn-more")) document.querySelector(".fn-more[open]")?.removeAttribute("open");
    // On a phone the sidebar covers the page that it has just led to.
    const sidebar = target.closest?.(LEAVES)?.closest('[data-testid="stSidebar"]');
    if (sidebar && matchMedia("(max-width: 768px)").matches) {
      const button = '[data-collapsed="false"] [data-testid="stSidebarCollapseButton"] button';
      setTimeout(() => document.querySelector(button)?.click());
    }
  };
  for (const type of CLOSERS) document.addEventListener(type, close, true);
  return () => {
    observer.disconnect();
    keeper.disconnect();
    for (const type of CLOSERS) document.removeEventListener(type, close, true);
  };
}
