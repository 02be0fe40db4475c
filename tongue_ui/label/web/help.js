// Proposed labels: the tongue's outline when asked for, and a suggestion that follows each stroke.

import { oneAtATime } from "./api.js";

export class Help {
  #reading = null;
  #asked = null;
  #ignored = null;
  // The blue of the proposal that is showing, as an entry of its own.
  #blue = null;
  #remember = null;

  constructor(root, stage, notify) {
    const get = (id) => root.getElementById(id);
    Object.assign(this, { stage, notify, on: get("suggest"), model: get("model"), bar: get("proposed") });
    Object.assign(this, { words: get("proposed-words"), lesionsOnly: get("lesions-only"), blue: get("accept-blue") });
    this.on.onchange = this.model.onchange = this.lesionsOnly.onchange = () => {
      this.follow();
      this.#remember();
    };
  }

  // A reader who means to work unaided, or on lesions only, should find it so after a reload.
  useChoicesOf(reader) {
    const [unaided, lesionsOnly] = [`tonguemap-unaided ${reader}/reading`, `tonguemap-lesions-only ${reader}`];
    this.on.checked = localStorage.getItem(unaided) !== "true";
    this.lesionsOnly.checked = localStorage.getItem(lesionsOnly) === "true";
    this.#remember = () => {
      localStorage.setItem(unaided, !this.on.checked);
      localStorage.setItem(lesionsOnly, this.lesionsOnly.checked);
    };
  }

  open(reading, { modelAllowed, modelByDefault }) {
    this.#reading = reading;
    this.#asked = this.#ignored = null;
    this.model.closest("label").hidden = !modelAllowed;
    this.model.checked = Boolean(modelByDefault);
    this.refresh = oneAtATime(() => this.#suggest(reading));
    this.#show(null);
  }

  // Call whenever the reading may have changed.
  follow() {
    const question = this.#question();
    if (question === this.#asked) return;
    this.bar.dataset.current = false;
    if (!question || (this.stage.proposal?.source === "model" && !this.model.checked)) this.#show(null);
    // The study answers from its own log, so the strokes have to be there first.
    if (question && this.#reading.outbox.items.length) return;
    this.#asked = question;
    this.#ignored = null;
    if (question) this.refresh();
  }

  // Green for the unpainted part of the tongue. It is painted at once only if the outline is sure.
  async fillTongue() {
    const reading = this.#reading;
    this.notify("Finding the tongue…", "progress");
    const { entry, doubt } = await reading.ask("outline");
    this.notify(null);
    if (reading !== this.#reading || !this.stage.canPaint()) return;
    if (!Object.keys(entry.regions.contours).length) return this.notify(doubt);
    this.#show(entry, doubt);
    if (!doubt) this.accept();
  }

  accept(blueOnly = false) {
    const entry = blueOnly ? this.#blue : this.stage.proposal;
    if (!entry) return;
    this.#show(null);
    this.stage.reveal();
    this.#reading.add(entry);
  }

  // Until the next stroke.
  dismiss() {
    this.#ignored = this.#asked = this.#question();
    this.#show(null);
  }

  // What a suggestion would answer, or null if none is wanted: there is too little to go on, or the
  // photo has been filled in or outlined and is being corrected.
  #question() {
    if (!this.#reading || !this.on.checked) return null;
    const done = this.#reading.painting;
    const finished = this.#reading.finished && done.length && !this.#reading.outbox.items.length;
    const painted = done.filter(({ label }) => label <= this.stage.labels.abnormal);
    const filledIn = done.some(({ regions, source }) => regions || source);
    if (finished || filledIn || !(this.model.checked || painted.length)) return null;
    return `${this.model.checked} ${this.lesionsOnly.checked} ${this.#reading.lastPaint?.uid}`;
  }

  async #suggest(reading) {
    try {
      const [question, useModel] = [this.#asked, this.model.checked];
      if (reading !== this.#reading || !question) return;
      const { entry, blue, doubt } = await reading.ask("suggest", { useModel });
      const unwanted = !this.#question() || this.#question() === this.#ignored || useModel !== this.model.checked;
      if (reading !== this.#reading || unwanted) return;
      if (this.lesionsOnly.checked) this.#show(blue);
      else this.#show(entry, doubt, blue);
      this.bar.dataset.current = question === this.#question();
    } catch (error) {
      if (reading === this.#reading) this.notify(`No suggestion: ${error.message}`);
    }
  }

  #show(entry, doubt, blue = null) {
    this.#blue = blue;
    this.blue.hidden = !blue;
    this.stage.proposal = entry;
    this.stage.redraw();
    this.bar.hidden = !entry;
    this.bar.classList.toggle("doubt", Boolean(doubt));
    this.words.textContent = doubt ?? "Suggestion: correct it with the brush, or";
  }
}
