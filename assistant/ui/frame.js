// What Streamlit has no option for: the document's language, its own few words, and closing the sidebar.

const NAMED = ["aria-label", "title", "placeholder"];
// Where Streamlit writes words of its own.
const ITS_OWN = '[role="listbox"], [data-testid="stStatusWidget"]';
const LEAVES = 'a[href], :is(.st-key-new_conversation, .st-key-change_folder, [class*="st-key-resume_"]) button';

export default function ({ data: { language, words } }) {
  document.documentElement.lang = language === "zh" ? "zh-CN" : language;
  const table = new Map(Object.entries(words).filter(([english, own]) => english !== own));
  const translated = (text) => {
    const [, start, rest] = /^([^:]*: )(.*)$/s.exec(text) ?? [];
    return table.get(text) ?? (table.has(start) ? table.get(start) + rest : text);
  };
  const translate = () => {
    for (const name of NAMED) {
      for (const element of document.querySelectorAll(`:is(button, input, [role])[${name}]`)) {
        if (table.has(element.getAttribute(name))) element.setAttribute(name, table.get(element.getAttribute(name)));
      }
    }
    for (const element of document.querySelectorAll(ITS_OWN)) {
      const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (texts.nextNode()) {
        const node = texts.currentNode;
        if (translated(node.data) !== node.data) node.data = translated(node.data);
      }
    }
  };
  const observer = new MutationObserver(translate);
  if (table.size) {
    translate();
    observer.observe(document.body, { childList: true, subtree: true, characterData: true, attributeFilter: NAMED });
  }

  // On a phone the sidebar covers the page that it has just led to.
  const close = ({ target }) => {
    const sidebar = target.closest?.(LEAVES)?.closest('[data-testid="stSidebar"]');
    if (sidebar && matchMedia("(max-width: 768px)").matches) {
      const button = '[aria-expanded="true"] [data-testid="stSidebarCollapseButton"] button';
      setTimeout(() => document.querySelector(button)?.click());
    }
  };
  document.addEventListener("click", close, true);
  return () => {
    observer.disconnect();
    document.removeEventListener("click", close, true);
  };
}
