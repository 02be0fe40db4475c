// Work that the study has not confirmed yet. It is written to the browser's storage first, and sent
// until it is confirmed, whichever page is showing. The study keeps an item once, however often it arrives.

import { GONE, oneAtATime, post } from "./api.js";

const PREFIX = "tonguemap-unsent ";
const RETRY_MS = 1500;
const PATIENCE_MS = 20_000;
const outboxes = new Map();
let lastOrder = 0;

class Outbox {
  items = [];
  failure = null;
  // How many met a fault in the program. They hold up nothing, and stay stored for the next visit to Label.
  setAside = 0;
  // The open reading, if it is this outbox's: it hears of each reply.
  listener = null;

  constructor(address) {
    this.address = address;
    // Resolves to whether everything that had been added is saved. With nothing to send, it only reads.
    this.flush = oneAtATime(() => this.#send());
  }

  add(item) {
    lastOrder = Math.max(lastOrder + 1, Date.now() * 1000);
    this.items.push(item);
    try {
      const kept = { address: this.address, order: lastOrder, item };
      localStorage.setItem(PREFIX + item.uid, JSON.stringify(kept));
    } catch {
      // Storage is full. The item is still sent, and leaving is questioned if that fails.
    }
    this.flush();
  }

  request(items, known, options) {
    return post(`${this.address}/save`, { items: items.map(({ regions, ...item }) => item), known }, options);
  }

  async #send() {
    clearTimeout(this.retry);
    const items = [...this.items];
    const listener = this.listener;
    try {
      const known = listener?.saved.length ?? null;
      const reply = await this.request(items, known, { signal: AbortSignal.timeout(PATIENCE_MS) });
      this.failure = null;
      this.setAside += reply.setAside.length;
      this.#forget(items, reply.setAside);
      listener?.received(items, reply);
    } catch (error) {
      this.failure = error;
      if (error.status === GONE) this.#forget(items);
      else if (this.items.length) this.retry = setTimeout(this.flush, RETRY_MS);
      listener?.onChange();
    }
    return !this.failure;
  }

  #forget(items, stillStored = []) {
    this.items = this.items.filter((item) => !items.includes(item));
    for (const { uid } of items) if (!stillStored.includes(uid)) localStorage.removeItem(PREFIX + uid);
  }
}

export function outboxFor(address) {
  if (!outboxes.has(address)) outboxes.set(address, new Outbox(address));
  return outboxes.get(address);
}

// Whatever a closed, reloaded or crashed tab left unsent.
export function sendLeftovers() {
  const kept = Object.entries(localStorage)
    .filter(([key]) => key.startsWith(PREFIX))
    .map(([, text]) => JSON.parse(text));
  for (const { address, item } of kept.sort((one, other) => one.order - other.order)) {
    const outbox = Object.assign(outboxFor(address), { setAside: 0 });
    if (!outbox.items.some(({ uid }) => uid === item.uid)) outbox.items.push(item);
    outbox.flush();
  }
}

const unsentOutboxes = () => [...outboxes.values()].filter((outbox) => outbox.items.length);

addEventListener("beforeunload", (event) => {
  if (unsentOutboxes().some((outbox) => outbox.failure)) event.preventDefault();
});

addEventListener("pagehide", () => {
  for (const outbox of unsentOutboxes()) outbox.request(outbox.items, null, { keepalive: true }).catch(() => {});
});
