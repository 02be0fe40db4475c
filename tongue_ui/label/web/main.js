// The helper component's entry point.

import { Desk } from "./desk.js";
import { listenToKeys } from "./keys.js";
import { sendLeftovers } from "./outbox.js";

const mounted = new WeakMap();

// Streamlit calls this again whenever the page's script runs, and calls the result when the page is left.
export function mount({ parentElement: root, data, setTriggerValue }) {
  if (!mounted.has(root)) {
    sendLeftovers();
    const leaving = new AbortController();
    const desk = new Desk(root, data, leaving.signal);
    listenToKeys(root, leaving.signal);
    closeConnectionDialogs(leaving.signal);
    mounted.set(root, { desk, leaving });
  }
  const { desk, leaving } = mounted.get(root);
  desk.backToPatient = () => setTriggerValue("leave", true);
  desk.follow(data);
  return () => {
    leaving.abort();
    mounted.delete(root);
  };
}

// Streamlit covers the page when its connection drops, which would swallow the next stroke.
// Painting goes on without a connection, and the desk itself says what is not yet saved.
function closeConnectionDialogs(signal) {
  const close = () => document.querySelector('[data-testid="stDialog"] button[aria-label="Close"]')?.click();
  const watcher = new MutationObserver(close);
  watcher.observe(document.body, { childList: true, subtree: true });
  signal.addEventListener("abort", () => watcher.disconnect());
}
