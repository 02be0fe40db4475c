// Draws log entries as `paint` in strokes.py does. Colours are solid, and the whole layer is faded by CSS.

const TILE = 12;
const paths = new WeakMap();

export class Ink {
  constructor(inkCanvas, proposalCanvas, view, { labels, colours }) {
    Object.assign(this, { inkCanvas, proposalCanvas, view, labels, colours });
    // A pattern tells the classes apart without colour: stripes for abnormal, dots for unsure, a grid for other.
    this.tiles = {
      [labels.normal]: tile(colours[labels.normal], ""),
      [labels.abnormal]: tile(colours[labels.abnormal], "M-3 3L3-3M-3 15L15-3M9 15L15 9"),
      [labels.unsure]: tile(colours[labels.unsure], "M6 6h0.1", "#5c4a00", 4),
      [labels.other]: tile(colours[labels.other], "M6 0V12M0 6H12"),
    };
  }

  draw(entries, proposal) {
    this.context = this.view.cleared(this.inkCanvas);
    for (const entry of entries) this.add(entry);
    const context = this.view.cleared(this.proposalCanvas);
    if (!proposal) return;
    // A dashed border and a faint tint: the reader must still be able to judge the mucosa beneath.
    this.#eachRegion(context, proposal.regions, (path, label, scale) => {
      context.globalAlpha = +label === this.labels.normal ? 0.1 : 0.22;
      context.fillStyle = this.#pattern(context, label);
      context.fill(path, "evenodd");
      Object.assign(context, { globalAlpha: 1, lineWidth: 2.5 / scale, lineJoin: "round" });
      context.strokeStyle = this.colours[label];
      context.setLineDash([9 / scale, 7 / scale]);
      context.stroke(path);
    });
    // Accepting fills only what is unpainted, so that is all that is shown.
    context.resetTransform();
    context.globalCompositeOperation = "destination-out";
    context.drawImage(this.inkCanvas, 0, 0);
  }

  // Draws one more entry, or one more piece of a stroke, over what is there.
  add({ action, label, points, width, regions }) {
    const context = this.context;
    context.save();
    if (regions) {
      if (action === "replace") context.clearRect(0, 0, this.view.photo.width, this.view.photo.height);
      context.globalCompositeOperation = "destination-over";
      this.#eachRegion(context, regions, (path, label) => {
        context.fillStyle = context.strokeStyle = this.#pattern(context, label);
        Object.assign(context, { lineWidth: 1, lineCap: "square" });
        context.fill(path, "evenodd");
        context.stroke(path);
      });
    } else if (action === "box") {
      const [[x0, y0], [x1, y1]] = points;
      context.fillStyle = this.#pattern(context, this.labels.abnormal);
      context.fillRect(x0, y0, x1 - x0, y1 - y0);
    } else if (points) {
      const erasing = label === this.labels.unpainted;
      if (erasing) context.globalCompositeOperation = "destination-out";
      context.fillStyle = context.strokeStyle = erasing ? "black" : this.#pattern(context, label);
      Object.assign(context, { lineWidth: width, lineCap: "round", lineJoin: "round" });
      context.beginPath();
      for (const [x, y] of points) context.lineTo(x, y);
      if (action === "outline") context.fill("evenodd");
      else {
        context.stroke();
        // A tap has no length to stroke.
        context.beginPath();
        context.arc(...points[0], width / 2, 0, 2 * Math.PI);
        context.fill();
      }
    }
    context.restore();
  }

  // Calls `draw(path, label, screen pixels to one of the mask's)` with the context in the mask's pixels.
  #eachRegion(context, { width, height, contours }, draw) {
    const { photo, scale } = this.view;
    context.save();
    context.scale(photo.width / width, photo.height / height);
    context.translate(0.5, 0.5);
    for (const [label, borders] of Object.entries(contours)) {
      if (!paths.has(borders)) paths.set(borders, new Path2D(borders.map((xy) => `M${xy}h0.01Z`).join("")));
      draw(paths.get(borders), label, (scale * photo.width) / width);
    }
    context.restore();
  }

  #pattern(context, label) {
    const pattern = context.createPattern(this.tiles[label], "repeat");
    // The same size on the screen at any zoom.
    pattern.setTransform(context.getTransform().inverse().scale(devicePixelRatio));
    return pattern;
  }
}

function tile(colour, marks, markColour = "rgba(255, 255, 255, 0.7)", lineWidth = 1.5) {
  const canvas = Object.assign(document.createElement("canvas"), { width: TILE, height: TILE });
  const context = canvas.getContext("2d");
  Object.assign(context, { fillStyle: colour, strokeStyle: markColour, lineWidth, lineCap: "round" });
  context.fillRect(0, 0, TILE, TILE);
  context.stroke(new Path2D(marks));
  return canvas;
}
