// Gives each picture, player and download link its data, whichever of the two reaches the page first.
export default function ({ data }) {
  window.footnoteAttachments?.stop();

  const blobs = [];
  const blobOf = async (url, type) => {
    const blob = await (await fetch(url)).blob();
    blobs.push(URL.createObjectURL(blob.slice(0, blob.size, type ?? blob.type)));
    return blobs.at(-1);
  };
  const filled = new WeakMap();
  const fill = () => {
    for (const element of document.querySelectorAll("[data-attachment]")) {
      const key = element.dataset.attachment;
      if (filled.get(element) === key || !data[key]) continue;
      filled.set(element, key);
      // A blob has the page's origin, so one that can be opened in a tab never says that it is SVG or HTML.
      if (element.matches("a")) blobOf(data[key], "application/octet-stream").then((url) => (element.href = url));
      else if (element.matches("audio, video")) blobOf(data[key]).then((url) => (element.src = url));
      else element.src = data[key];
    }
  };
  const observer = new MutationObserver(fill);
  const stop = () => {
    observer.disconnect();
    blobs.forEach((url) => URL.revokeObjectURL(url));
  };

  observer.observe(document.body, { attributeFilter: ["data-attachment"], childList: true, subtree: true });
  fill();
  window.footnoteAttachments = { stop };
  return stop;
}
