// Reports a plain click on a link within the Notes page, and scrolls once the new address is drawn.
export default function ({ setTriggerValue }) {
  window.footnoteNotes?.stop();

  const onClick = (event) => {
    const link = event.target.closest("a[data-go]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    setTriggerValue("followed", link.getAttribute("href"));
  };
  const scroll = () => {
    const mark = document.querySelector("[data-arrival]");
    if (!mark || mark.dataset.seen === mark.dataset.arrival) return;
    mark.dataset.seen = mark.dataset.arrival;
    const target = mark.parentElement.querySelector(".fn-target");
    if (target) target.scrollIntoView({ block: "center" });
    else document.querySelector(".stMain").scrollTo(0, 0);
  };
  const observer = new MutationObserver(scroll);
  const stop = () => {
    document.removeEventListener("click", onClick);
    observer.disconnect();
  };

  document.addEventListener("click", onClick);
  observer.observe(document.body, { attributeFilter: ["data-arrival"], childList: true, subtree: true });
  scroll();
  window.footnoteNotes = { stop };
  return stop;
}
