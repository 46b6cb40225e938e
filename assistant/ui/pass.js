// Keeps the browser's pass. A cookie would also go to every other server on this host, whatever its port.

export default function ({ data: { pass }, setStateValue }) {
  let kept = "";
  try {
    if (pass !== null) localStorage.setItem("footnote-pass", pass);
    kept = localStorage.getItem("footnote-pass") ?? "";
  } catch {
    // Storage is switched off, so the token is asked for each time.
  }
  if (pass === null) setStateValue("kept", kept);
}
