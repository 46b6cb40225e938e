// Reports a click on a column's name or on a row, in the result that `data` names.
export default function ({ data, setTriggerValue }) {
  const stops = (window.footnoteResults ??= {});
  stops[data]?.();

  const onClick = ({ target }) => {
    const clicked = target.closest(`.st-key-${data} :is([data-sort], [data-place])`);
    // Selecting a cell's text ends in a click too.
    if (!clicked || (!target.closest("button") && String(getSelection()))) return;
    setTriggerValue("clicked", { ...clicked.dataset });
  };
  document.addEventListener("click", onClick);
  return (stops[data] = () => document.removeEventListener("click", onClick));
}
