// Gives each of a note's images its data, whichever of the two reaches the page first.
export default function ({ data }) {
  window.footnotePictures?.disconnect();

  const fill = () => {
    for (const image of document.querySelectorAll("img[data-picture]")) {
      const key = image.dataset.picture;
      if (image.dataset.filled === key || !data[key]) continue;
      image.dataset.filled = key;
      image.src = data[key];
    }
  };
  const observer = new MutationObserver(fill);

  observer.observe(document.body, { attributeFilter: ["data-picture"], childList: true, subtree: true });
  fill();
  window.footnotePictures = observer;
  return () => observer.disconnect();
}
