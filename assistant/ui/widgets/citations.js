// Reports a click on any citation in the page, and brings the cited lines into view once they are drawn.
export default function ({ setTriggerValue }) {
  window.footnoteCitations?.stop();

  const onClick = (event) => {
    const citation = event.target.closest("[data-citation]");
    if (citation) setTriggerValue("opened", citation.dataset.citation);
  };
  const observer = new MutationObserver(() => {
    const line = document.querySelector(".fn-note:not([data-seen]) .fn-cited");
    if (!line) return;
    const note = line.closest(".fn-note");
    note.dataset.seen = "";
    note.scrollTop = line.offsetTop - 96;
  });
  const stop = () => {
    document.removeEventListener("click", onClick);
    observer.disconnect();
  };

  document.addEventListener("click", onClick);
  observer.observe(document.body, { childList: true, subtree: true });
  window.footnoteCitations = { stop };
  return stop;
}
