// What the stage asks of a tool that does more than lay down one stroke. Each overrides what it needs.

const TAP_PIXELS = 5;

export class Tool {
  reading = null;

  constructor(stage) {
    this.stage = stage;
  }

  open(reading) {
    this.reading = reading;
  }

  toolChosen(name) {}

  // Gives whether it has dealt with a stroke that has just ended.
  take(stroke) {
    return false;
  }

  // Gives whether it has dealt with an "undo" or a "redo", which otherwise goes to the reading.
  step(action) {
    return false;
  }

  canStep(action) {
    return false;
  }

  // Puts what is half done into the reading, since the reader is moving on.
  settle() {}

  // `stroke` is the one under way, if any.
  draw(guides, stroke) {}

  // What to do next, in a sentence.
  hint(chosenTool) {
    return null;
  }

  // On the screen.
  distance([x0, y0], [x1, y1]) {
    return Math.hypot(x1 - x0, y1 - y0) * this.stage.view.scale;
  }

  isTap({ points }) {
    return points.every((point) => this.distance(point, points[0]) < TAP_PIXELS);
  }
}

export const ends = ({ points }) => [points[0], points.at(-1)];

// Left, top, right and bottom.
export const extent = (points) => [Math.min, Math.max].flatMap((most) => [0, 1].map((axis) => most(...points.map((at) => at[axis]))));
