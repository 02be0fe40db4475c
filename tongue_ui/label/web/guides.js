// Lines, dots and tags that guide the reader and are no part of the paint. Points are in the photo's pixels.

const SHADOW = "rgba(0, 0, 0, 0.65)";
const TAG_HEIGHT = 20;

export class Guides {
  constructor(canvas, view) {
    Object.assign(this, { canvas, view });
  }

  clear() {
    this.context = this.view.cleared(this.canvas);
  }

  // White on dark, so that it shows on any mucosa.
  line(points, { closed = false, dashed = false } = {}) {
    const { context } = this;
    const pixel = 1 / this.view.scale;
    const path = pathThrough(points, closed);
    context.lineJoin = "round";
    context.setLineDash([]);
    Object.assign(context, { strokeStyle: SHADOW, lineWidth: 3 * pixel }).stroke(path);
    context.setLineDash(dashed ? [6 * pixel, 4 * pixel] : []);
    Object.assign(context, { strokeStyle: "white", lineWidth: 1.5 * pixel }).stroke(path);
  }

  box([[x0, y0], [x1, y1]]) {
    this.line([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], { closed: true, dashed: true });
  }

  dot(point, radius, sign = "") {
    this.#at(point, (context) => {
      context.beginPath();
      context.arc(0, 0, radius, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: "white" }).fill();
      Object.assign(context, { strokeStyle: SHADOW, lineWidth: 1 }).stroke();
      Object.assign(context, { fillStyle: "black" }).fillText(sign, 0, 1);
    });
  }

  // Words just above the point, or just below it at the photo's top edge.
  tag([x, y], words) {
    this.#at([x, y], (context) => {
      const width = context.measureText(words).width + 12;
      const [toLeft, toTop, toRight] = [x, y, this.view.photo.width - x].map((room) => room * this.view.scale);
      const left = Math.max(-toLeft, Math.min(-width / 2, toRight - width));
      const top = toTop > TAG_HEIGHT + 6 ? -TAG_HEIGHT - 6 : 6;
      Object.assign(context, { fillStyle: SHADOW }).fillRect(left, top, width, TAG_HEIGHT);
      Object.assign(context, { fillStyle: "white" }).fillText(words, left + width / 2, top + TAG_HEIGHT / 2 + 1);
    });
  }

  encloses(points, [x, y]) {
    this.context.save();
    this.context.resetTransform();
    const inside = this.context.isPointInPath(pathThrough(points, true), x, y, "evenodd");
    this.context.restore();
    return inside;
  }

  // Calls `draw` with the context in screen pixels from the point.
  #at(point, draw) {
    const { context, view } = this;
    context.save();
    context.translate(...point);
    context.scale(1 / view.scale, 1 / view.scale);
    context.setLineDash([]);
    Object.assign(context, { font: "600 13px sans-serif", textAlign: "center", textBaseline: "middle" });
    draw(context);
    context.restore();
  }
}

function pathThrough(points, closed) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  if (closed) path.closePath();
  return path;
}
