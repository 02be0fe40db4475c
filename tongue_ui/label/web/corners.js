// The outline tool's clicked corners. A click starts a shape, and clicks or drags go on with it until it is closed.

import { Tool } from "./tool.js";

const CLOSING_PIXELS = 9;

export class Corners extends Tool {
  // One stroke for each click or drag.
  #strokes = [];

  get isOpen() {
    return this.#strokes.length > 0;
  }

  get #points() {
    return this.#strokes.flatMap(({ points }) => points);
  }

  take(stroke) {
    const tap = this.isTap(stroke);
    if (stroke.action !== "outline" || !(tap || this.isOpen)) return false;
    const points = this.#points;
    const near = (corner) => corner && this.distance(corner, stroke.points[0]) < CLOSING_PIXELS;
    // On the first corner, or on the last again as in a double click.
    if (tap && (near(points[0]) || near(points.at(-1)))) {
      if (points.length > 2) this.settle();
    } else {
      this.#strokes.push(tap ? { ...stroke, points: [stroke.points[0]] } : stroke);
    }
    return true;
  }

  canStep(action) {
    return this.isOpen && action === "undo";
  }

  step(action) {
    if (this.canStep(action)) this.#strokes.pop();
    else return this.isOpen;
    return true;
  }

  // In the class of the last click, so that a wrong class can be changed on the way.
  settle() {
    const shape = { ...this.#strokes.at(-1), points: this.#points };
    this.cancel();
    if (shape.points.length > 2) this.reading.add(shape);
  }

  cancel() {
    this.#strokes = [];
    this.stage.redraw();
  }

  draw(guides) {
    this.stage.get("closing").hidden = !this.isOpen;
    if (!this.isOpen) return;
    const points = this.#points;
    guides.line([points.at(-1), points[0]], { dashed: true });
    guides.line(points);
    this.#strokes.forEach((stroke, place) => guides.dot(stroke.points[0], place ? 3 : 6));
  }

  hint(chosenTool) {
    if (this.isOpen) return "Click the next corner, or the first to close the shape.";
    return chosenTool === "outline" && !this.reading.painting.length ? "Draw round an area, or click its corners." : null;
  }
}
