// The photo on the stage: all of it at the screen's resolution, and over that a sharp crop of what is
// in sight. Both are held in memory only.

import { oneAtATime, post } from "./api.js";

const OVERVIEW_SIDE = 150;

export async function fetchPart(address, box, longSide) {
  const bitmap = await createImageBitmap(await post(`${address}/picture`, { box, longSide }));
  return { bitmap, box };
}

export function fetchWhole(address, photo, view) {
  const scale = devicePixelRatio * Math.min(view.width / photo.width, view.height / photo.height);
  const longSide = Math.ceil(scale * Math.max(photo.width, photo.height));
  return fetchPart(address, [0, 0, photo.width, photo.height], longSide);
}

export class Picture {
  #address = null;
  #parts = [];

  constructor(canvas, overview, view) {
    Object.assign(this, { canvas, overview, view });
    this.sharpen = oneAtATime(() => this.#sharpen());
    overview.onpointerdown = overview.onpointermove = (event) => {
      if (!event.buttons) return;
      overview.setPointerCapture(event.pointerId);
      const perPixel = view.photo.width / overview.clientWidth;
      view.centreOn([event.offsetX * perPixel, event.offsetY * perPixel]);
    };
  }

  show(address, whole) {
    for (const { bitmap } of this.#parts) bitmap.close();
    this.#address = address;
    this.#parts = whole ? [whole] : [];
  }

  draw() {
    const context = this.view.cleared(this.canvas);
    for (const { bitmap, box } of this.#parts) context.drawImage(bitmap, ...rectangle(box));
    this.canvas.dataset.sharp = this.#isSharp();
    this.#drawOverview();
    if (!this.#isSharp()) this.sharpen();
  }

  get #wantedScale() {
    return Math.min(1, this.view.scale * devicePixelRatio);
  }

  #isSharp() {
    const [left, top, right, bottom] = this.view.box;
    return this.#parts.some(
      ({ bitmap, box }) =>
        box[0] <= left &&
        box[1] <= top &&
        box[2] >= right &&
        box[3] >= bottom &&
        bitmap.width + 2 >= 0.98 * this.#wantedScale * (box[2] - box[0]),
    );
  }

  async #sharpen() {
    if (!this.#parts.length || this.#isSharp()) return;
    const [whole] = this.#parts;
    const box = this.view.box;
    const longSide = Math.ceil(this.#wantedScale * Math.max(...rectangle(box).slice(2)));
    // If this fails the photo stays soft, and the next move tries again.
    const crop = await fetchPart(this.#address, box, longSide).catch(() => null);
    if (!crop || this.#parts[0] !== whole) return;
    this.#parts[1]?.bitmap.close();
    this.#parts = [whole, crop];
    this.draw();
  }

  #drawOverview() {
    const { overview, view } = this;
    overview.hidden = view.zoom === 1 || !this.#parts.length;
    if (overview.hidden) return;
    const scale = OVERVIEW_SIDE / Math.max(view.photo.width, view.photo.height);
    overview.width = Math.ceil(view.photo.width * scale);
    overview.height = Math.ceil(view.photo.height * scale);
    const context = overview.getContext("2d");
    context.drawImage(this.#parts[0].bitmap, 0, 0, overview.width, overview.height);
    Object.assign(context, { strokeStyle: "white", lineWidth: 2, shadowColor: "black", shadowBlur: 2 });
    context.strokeRect(...rectangle(view.box).map((length) => length * scale));
  }
}

const rectangle = ([left, top, right, bottom]) => [left, top, right - left, bottom - top];
