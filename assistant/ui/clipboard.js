// Copies a button's text during the click itself, which is when browsers allow it.
export default function () {
  window.footnoteClipboard?.stop();

  const onClick = async (event) => {
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const { copy, idle, done, failed } = button.dataset;
    button.textContent = await navigator.clipboard.writeText(decodeURIComponent(copy)).then(
      () => done,
      () => failed,
    );
    setTimeout(() => (button.textContent = idle), 2000);
  };
  const stop = () => document.removeEventListener("click", onClick);

  document.addEventListener("click", onClick);
  window.footnoteClipboard = { stop };
  return stop;
}
