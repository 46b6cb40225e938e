// Copies a button's text during the click itself, which is when browsers allow it.
export default function () {
  window.footnoteClipboard?.stop();

  const write = async (text) => {
    if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
    // Over plain HTTP from another machine, only the older way exists.
    const field = document.body.appendChild(Object.assign(document.createElement("textarea"), { value: text }));
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    return copied;
  };
  const onClick = async (event) => {
    const button = event.target.closest("[data-copy]");
    if (!button) return;
    const { copy, idle, done, failed } = button.dataset;
    button.textContent = (await write(decodeURIComponent(copy))) ? done : failed;
    setTimeout(() => (button.textContent = idle), 2000);
  };
  const stop = () => document.removeEventListener("click", onClick);

  document.addEventListener("click", onClick);
  window.footnoteClipboard = { stop };
  return stop;
}
