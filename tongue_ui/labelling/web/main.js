// The helper component's entry point.

import { Desk } from "./desk.js";
import { listenToKeys } from "./keys.js";
import { sendLeftovers } from "./outbox.js";

const mounted = new WeakMap();

// Streamlit calls this again whenever the page's script runs, and calls the result when the page is left.
export function mount({ parentElement: root, data }) {
  if (!mounted.has(root)) {
    sendLeftovers();
    const leaving = new AbortController();
    const desk = new Desk(root, data, leaving.signal);
    listenToKeys(root, leaving.signal);
    mounted.set(root, { desk, leaving });
  }
  const { desk, leaving } = mounted.get(root);
  desk.showAddress();
  return () => {
    leaving.abort();
    mounted.delete(root);
  };
}
