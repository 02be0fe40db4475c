// The box tool: a drag round a lesion paints its outline, and each click paints a better one in its place.

import { post } from "./api.js";
import { ends, extent, Tool } from "./tool.js";
import { clamp } from "./view.js";

const SOURCE = "box outline";
const SMALLEST_BOX = 2; // as in box_outline.py
const SAME_BOX = 0.4;
const SAME_CLICK_PIXELS = 6;
const DOUBLE_CLICK_MS = 400;

export class Boxing extends Tool {
  // Resolves when every drag and click so far is in the reading.
  answered = Promise.resolve();
  // The box, the clicks and the entries of each outline, by those entries' uids.
  #prompts = new Map();
  #waiting = [];
  #lastTap = 0;

  constructor(stage, lesions, notify) {
    super(stage);
    Object.assign(this, { lesions, notify });
  }

  open(reading) {
    super.open(reading);
    this.#waiting = [];
    this.#prepare();
  }

  // The brush is then blue too, for correcting the outline.
  toolChosen(name) {
    if (name === "box") this.stage.choose("abnormal");
    this.#prepare();
  }

  take(stroke) {
    if (stroke.action !== "box") return false;
    const { width, height } = this.reading.photo;
    const corners = ends(stroke).map(([x, y]) => [clamp(x, 0, width), clamp(y, 0, height)]);
    const asked = this.isTap(stroke) ? { click: stroke.points[0] } : { corners };
    // A line, or a drag beside the photo, holds no lesion.
    const sides = [0, 1].map((axis) => Math.abs(corners[0][axis] - corners[1][axis]));
    if (asked.corners && Math.min(...sides) < SMALLEST_BOX) return true;
    // The second half of a double click would take back the first.
    const repeated = asked.click && performance.now() - this.#lastTap < DOUBLE_CLICK_MS && this.#wasLastClick(asked.click);
    if (asked.click) this.#lastTap = performance.now();
    if (repeated) return true;
    const [reading, waiting] = [this.reading, this.#waiting];
    waiting.push(asked);
    this.answered = this.answered.then(async () => {
      const wanted = () => waiting.includes(asked);
      if (wanted()) await this.#answer(reading, asked, wanted);
      if (wanted()) waiting.splice(waiting.indexOf(asked), 1);
      this.stage.redraw();
    });
    return true;
  }

  canStep(action) {
    return action === "undo" && this.#waiting.length > 0;
  }

  step(action) {
    return this.canStep(action) && Boolean(this.#waiting.pop());
  }

  draw(guides, stroke) {
    if (stroke?.action === "box" && !this.isTap(stroke)) guides.box(ends(stroke));
    for (const { corners, click } of this.#waiting) corners ? guides.box(corners) : guides.dot(click, 3);
    if (this.stage.tool !== "box") return;
    for (const [x, y, inside] of this.#prompt(this.reading)?.clicks ?? []) guides.dot([x, y], 7, inside ? "+" : "−");
  }

  hint(chosenTool) {
    if (this.#waiting.length) return "Outlining…";
    if (chosenTool !== "box") return null;
    return this.#prompt(this.reading)
      ? "Click outside the outline to add to it, or inside to take away."
      : "Drag a box round a lesion.";
  }

  // Only a head start: a failure is told when an outline is asked for.
  #prepare() {
    if (this.stage.tool === "box") this.reading?.ask("prepareBox").catch(() => {});
  }

  #wasLastClick(point) {
    const last = this.#waiting.at(-1)?.click ?? this.#prompt(this.reading)?.clicks.at(-1);
    return last && this.distance(last, point) < SAME_CLICK_PIXELS;
  }

  // That of the last thing painted, so that a click never undoes the brush's corrections.
  #prompt(reading) {
    const last = reading.lastPaint;
    // An outline from before a reload, or from the last visit, goes by its own extent.
    if (last?.source && last.points && !this.#prompts.has(last.uid)) {
      this.#prompts.set(last.uid, { box: extent(last.points), clicks: [], uids: [last.uid], entries: [last] });
    }
    return this.#prompts.get(last?.uid);
  }

  async #answer(reading, { corners, click }, wanted) {
    const last = this.#prompt(reading);
    // A second box round the same lesion is another try, and takes the first one's place.
    const earlier = last && (click ? isNear(last.box, click) : overlap(last.box, extent(corners)) > SAME_BOX) ? last : null;
    if (click && !earlier) return;
    const box = click ? earlier.box : extent(corners);
    const [left, top, right, bottom] = this.stage.view.box;
    const sight = Math.max(right - left, bottom - top);
    const clicks = click ? this.#withClick(earlier, click) : [];
    const boxed = !earlier && reading === this.reading && this.lesions.boxes.find((each) => overlap(each, box) > SAME_BOX);
    let entries, anchor;
    try {
      // Not `reading.ask`: the outline is still wanted if the reader has gone on to the next photo.
      const found = await post(`${reading.address}/trace`, { box, clicks, sight });
      const label = this.stage.labels.abnormal;
      entries = found.outlines.map((points) => ({ action: "outline", label, points, width: 1, source: SOURCE }));
      anchor = found.anchor;
    } catch (error) {
      if (!wanted()) return;
      this.notify(earlier || boxed ? error.message : `${error.message} The lesion is kept as a box.`);
      if (earlier || boxed) return;
      entries = [{ action: "box", points: corners }];
    }
    if (!wanted() || (earlier && earlier !== this.#prompt(reading))) return;
    // An outline inside a lesion that was only boxed, as by an import, would not show.
    if (boxed) reading.add({ action: "outline", label: this.stage.labels.unpainted, points: pixelCorners(boxed), width: 1 });
    const uids = entries.map((entry, place) => reading.add({ ...entry, replaces: place ? [] : (earlier?.uids ?? []) }));
    uids.forEach((uid, place) => {
      this.#prompts.set(uid, { box, clicks, uids: uids.slice(0, place + 1), entries: entries.slice(0, place + 1) });
    });
    if (anchor && reading === this.reading) this.lesions.turnTo(anchor);
  }

  #withClick({ clicks, entries }, point) {
    const inside = entries.some(({ action, points }) => action === "outline" && this.stage.guides.encloses(points, point));
    return [...clicks.filter((click) => this.distance(click, point) >= SAME_CLICK_PIXELS), [...point, !inside]];
  }
}

// No farther from the box than its longer side. A click beyond that is a slip, or meant for another lesion.
function isNear([x0, y0, x1, y1], [x, y]) {
  const [width, height] = [x1 - x0, y1 - y0];
  const beyond = Math.max(Math.abs(x - (x0 + x1) / 2) - width / 2, Math.abs(y - (y0 + y1) / 2) - height / 2);
  return beyond < Math.max(width, height);
}

// The centres of a box's corner pixels, between which an outline fills exactly the box.
function pixelCorners([x0, y0, x1, y1]) {
  return [[x0 + 0.5, y0 + 0.5], [x1 - 0.5, y0 + 0.5], [x1 - 0.5, y1 - 0.5], [x0 + 0.5, y1 - 0.5]];
}

// Intersection over union.
function overlap(one, other) {
  const area = ([x0, y0, x1, y1]) => Math.max(0, x1 - x0) * Math.max(0, y1 - y0);
  const shared = area(one.map((side, place) => Math[place < 2 ? "max" : "min"](side, other[place])));
  return shared / (area(one) + area(other) - shared);
}
