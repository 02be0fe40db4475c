// The open reading: the log as the study has it, followed by what is still on its way there.

import { post } from "./api.js";
import { outboxFor } from "./outbox.js";

const OTHER_TAB = "This reading was also changed in another tab. The work from both is kept, and shown here.";

export class Reading {
  saved = [];
  // Whether it is finished and unchanged since, why its photo is excluded, and its scale, as of the last reply.
  finished = false;
  excluded = null;
  mmPerPixel = null;
  loaded = false;
  // Each is called with no arguments, but for a sentence to `onNotice`.
  onChange = () => {};
  onNotice = () => {};
  #own = new Set();
  #closing = new AbortController();

  constructor(photo) {
    this.photo = photo;
    this.address = photo.address;
    this.outbox = outboxFor(this.address);
  }

  async load() {
    this.outbox.listener = this;
    await this.sync();
  }

  close() {
    this.#closing.abort();
    this.onChange = this.onNotice = () => {};
    if (this.outbox.listener === this) this.outbox.listener = null;
  }

  async sync() {
    if (!(await this.outbox.flush())) throw this.outbox.failure;
  }

  ask(action, body) {
    return post(`${this.address}/${action}`, body, { signal: this.#closing.signal });
  }

  // For an entry that the study makes itself, such as a restored revision.
  async askForEntry(action, body) {
    await this.sync();
    await this.ask(action, { ...body, uid: this.#newUid() });
    await this.sync();
  }

  get log() {
    return [...this.saved, ...this.outbox.items];
  }

  // As `replay` in strokes.py.
  get history() {
    const done = [];
    let undone = [];
    for (const entry of this.log) {
      if (entry.action === "undo") undone.push(...done.splice(-1));
      else if (entry.action === "redo") done.push(...undone.splice(-1));
      else {
        done.push(entry);
        undone = [];
      }
    }
    return { done, undone };
  }

  // As `painting_steps` in strokes.py.
  get painting() {
    const { done } = this.history;
    const replaced = new Set(done.flatMap(({ replaces = [] }) => replaces));
    return done.filter(({ action, uid }) => action !== "diagnose" && !replaced.has(uid));
  }

  get lastPaint() {
    return this.painting.findLast(({ action }) => action !== "mark");
  }

  // The diagnosis and its basis, if there is one.
  get opinion() {
    return this.history.done.findLast(({ action }) => action === "diagnose")?.opinion;
  }

  // Gives the new entry's uid.
  add(item) {
    const uid = this.#newUid();
    this.outbox.add({ ...item, uid });
    this.onChange();
    return uid;
  }

  step(action) {
    const target = this.history[action === "undo" ? "done" : "undone"].at(-1);
    if (target) this.add({ action, target: target.uid });
  }

  received(sent, { entries, finished, excluded, mmPerPixel, refusal }) {
    const ours = ({ uid }) => this.#own.has(uid) || sent.some((item) => item.uid === uid);
    if (this.loaded && !entries.every(ours)) this.onNotice(OTHER_TAB);
    if (refusal) this.onNotice(refusal);
    this.saved.push(...entries);
    Object.assign(this, { finished, excluded, mmPerPixel, loaded: true });
    this.onChange();
  }

  #newUid() {
    const uid = crypto.randomUUID();
    this.#own.add(uid);
    return uid;
  }
}
