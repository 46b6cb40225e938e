// Reports a plain click on a link within the Notes or Tasks page, and scrolls once the new address is drawn:
// to where the reader left that address, or, after a click, to its target or its top.
export default function ({ setTriggerValue }) {
  const state = (window.footnoteNotes ??= { clicked: null, drawn: null, opened: new Set() });
  state.stop?.();

  const main = () => document.querySelector(".stMain");
  const spelled = (search, page = location.pathname) => {
    const address = new URLSearchParams(search);
    address.sort();
    return `footnote-scroll ${page} ${address}`;
  };
  const toTarget = () => {
    const target = document.querySelector(".fn-reading .fn-target");
    if (target) target.scrollIntoView({ block: "center" });
    else main().scrollTo(0, 0);
  };
  // Pictures, formulas and code are laid out late and move the text, so the place is held for a moment.
  const hold = (scroll) => {
    const until = (state.holding = performance.now() + 3000);
    let height;
    const again = () => {
      if (state.holding !== until || !main()) return;
      if (height !== (height = main().scrollHeight)) scroll();
      if (performance.now() < until) requestAnimationFrame(again);
    };
    again();
  };
  const letGo = () => (state.holding = null);

  const arrive = () => {
    for (const fold of document.querySelectorAll(".fn-rail details:not([data-seen])")) {
      fold.dataset.seen = "";
      // Above the text, as on a phone, the two lists begin folded.
      const beside = getComputedStyle(fold.closest(".fn-rail")).getPropertyValue("--beside");
      if ("folder" in fold.dataset ? state.opened.has(fold.dataset.folder) : beside) fold.open = true;
      const here = fold.matches(".fn-tree") && fold.querySelector("[aria-current]");
      if (here) fold.lastElementChild.scrollTop = here.offsetTop - fold.lastElementChild.clientHeight / 2;
    }
    // The address changes first, and the view follows piece by piece. Its mark comes with its content.
    const address = spelled(location.search);
    const marks = [...document.querySelectorAll("[data-arrival]")];
    if (!marks.some((mark) => spelled(mark.dataset.arrival) === address)) state.drawn = state.holding = null;
    else if (state.drawn !== address) scrollTo((state.drawn = address));
  };
  const scrollTo = (address) => {
    for (let at = document.querySelector(".fn-reading .fn-target"); (at = at?.parentElement); ) {
      if (at.matches("details")) at.open = true;
    }
    const left = state.clicked === address ? null : sessionStorage.getItem(address);
    state.clicked = null;
    hold(left === null ? toTarget : () => main().scrollTo(0, Number(left)));
  };
  const remember = () => {
    if (main() && state.drawn === spelled(location.search)) sessionStorage.setItem(state.drawn, main().scrollTop);
  };
  const onClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    const jump = event.target.closest("[data-jump]");
    const spot = jump && document.querySelector(`[data-spot="${jump.dataset.jump}"]`);
    spot?.scrollIntoView({ block: "center" });
    spot?.focus({ preventScroll: true });
    const link = event.target.closest("a[data-go]");
    if (!link) return;
    event.preventDefault();
    remember();
    const wanted = spelled(link.search, link.pathname);
    if (wanted === spelled(location.search)) return toTarget();
    state.clicked = "back" in link.dataset ? null : wanted;
    if (link.pathname === location.pathname) return setTriggerValue("followed", link.getAttribute("href"));
    // A change of page by the server would leave a stray address in the history, which Back would lead to.
    history.pushState({}, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
  };
  const onFold = (event) => {
    const folder = event.target.closest(".fn-tree summary")?.parentElement;
    if (folder?.dataset.folder) state.opened[folder.open ? "delete" : "add"](folder.dataset.folder);
  };

  const listening = new AbortController();
  const on = (type, act) => document.addEventListener(type, act, { capture: true, signal: listening.signal });
  on("click", onClick);
  on("click", onFold);
  on("scroll", (event) => event.target === main() && remember());
  for (const type of ["wheel", "pointerdown", "keydown"]) on(type, letGo);
  const observer = new MutationObserver(arrive);
  observer.observe(document.body, { attributeFilter: ["data-arrival"], childList: true, subtree: true });
  arrive();
  return (state.stop = () => {
    listening.abort();
    observer.disconnect();
  });
}
