// Which part of the photo the stage shows. Stage coordinates are CSS pixels from its top left corner.

const CLOSEST = 12; // screen pixels to one of the photo's

export class View {
  photo = { width: 1, height: 1 };
  width = 1;
  height = 1;
  zoom = 1; // 1 fits the whole photo
  centre = [0.5, 0.5]; // in the photo's pixels
  onChange = () => {};

  get scale() {
    return this.zoom * Math.min(this.width / this.photo.width, this.height / this.photo.height);
  }

  toPhoto([x, y]) {
    return [this.centre[0] + (x - this.width / 2) / this.scale, this.centre[1] + (y - this.height / 2) / this.scale];
  }

  // Left, top, right and bottom of the whole pixels in sight.
  get box() {
    const [left, top] = this.toPhoto([0, 0]).map((edge) => Math.max(0, Math.floor(edge)));
    const [right, bottom] = this.toPhoto([this.width, this.height]).map(Math.ceil);
    return [left, top, Math.min(right, this.photo.width), Math.min(bottom, this.photo.height)];
  }

  show(photo) {
    this.photo = photo;
    this.fit();
  }

  resize(width, height) {
    Object.assign(this, { width, height });
    this.centreOn(this.centre);
  }

  fit() {
    this.zoom = 1;
    this.centreOn([0, 0]);
  }

  // The point under `anchor` stays there, or follows it to `movedTo`.
  zoomBy(factor, anchor = [this.width / 2, this.height / 2], movedTo = anchor) {
    const held = this.toPhoto(anchor);
    const most = Math.max(4, (CLOSEST * this.zoom) / this.scale);
    this.zoom = clamp(this.zoom * factor, 1, most);
    const now = this.toPhoto(movedTo);
    this.centreOn(this.centre.map((at, axis) => at + held[axis] - now[axis]));
  }

  panBy(x, y) {
    this.zoomBy(1, [0, 0], [x, y]);
  }

  centreOn([x, y]) {
    // Zoomed in, the photo's edge can be brought well inside the stage, where it is easy to paint.
    const within = (at, size, sight) => {
      const margin = Math.min(size / 2, (sight / this.scale) * (this.zoom > 1 ? 0.25 : 0.5));
      return clamp(at, margin, size - margin);
    };
    this.centre = [within(x, this.photo.width, this.width), within(y, this.photo.height, this.height)];
    this.onChange();
  }

  // Clears a canvas that covers the stage, and gives its context set to draw in the photo's pixels.
  cleared(canvas) {
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    // Safari has no `reset`, so go back to the state that was saved the last time.
    context.restore();
    context.clearRect(0, 0, width, height);
    context.save();
    context.beginPath();
    const [left, top] = this.toPhoto([0, 0]);
    context.scale((this.scale * width) / this.width, (this.scale * height) / this.height);
    context.translate(-left, -top);
    context.rect(0, 0, this.photo.width, this.photo.height);
    context.clip();
    return context;
  }
}

export const clamp = (value, least, most) => Math.min(most, Math.max(least, value));
