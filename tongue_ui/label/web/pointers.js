// What a mouse, a pen or fingers do on the stage: paint, pan or zoom.

const PEN_ERASER = 32;
// A finger that has been down for less time, or has moved less far, may yet be half of a pinch.
const PINCH_START_MS = 1000;
const PINCH_START_PIXELS = 30;
const WHEEL_PIXELS_TO_DOUBLE = 300;
const WHEEL_LINE = 33;

// `hand` has canPaint(), pans(), begin(erasing) for a stroke's action, label and width,
// extend(stroke) as it grows, and end(stroke), with null for one that is called off.
export class Pointers {
  stroke = null;
  #painter = null; // the first and last events of the pointer that paints, and where the stage then lay
  #draggers = new Map();
  #penSeen = false;

  constructor(holder, cursor, surface, view, hand, signal) {
    Object.assign(this, { holder, cursor, surface, view, hand });
    const on = (type, handle) => holder.addEventListener(type, handle, { signal, capture: true, passive: false });
    on("pointerdown", (event) => this.#down(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", (event) => this.#up(event));
    on("pointercancel", (event) => this.#up(event));
    on("pointerleave", () => (cursor.hidden = true));
    on("wheel", (event) => this.#wheel(event));
    // The canvas gets each movement once, from Surface.
    for (const type of ["mousedown", "touchstart", "contextmenu", "dragstart"]) {
      on(type, (event) => {
        if (!event.isTrusted) return;
        event.preventDefault();
        event.stopPropagation();
      });
    }
  }

  // Ends a stroke that is under way, wherever it has got to.
  lift(keep = true) {
    if (!this.stroke) return;
    const { stroke, view } = this;
    this.stroke = null;
    // Once the stage has moved, as when the screen is turned, the canvas's path no longer fits the photo.
    const moved = this.#stageMoved();
    // A canvas that has gone from the page has taken its path along, but the ink is still here.
    if (this.holder.querySelector(".upper-canvas")?.isConnected) {
      const path = this.surface.lift(this.#painter.last);
      if (!moved) stroke.points = path.map(([x, y]) => view.toPhoto([x * view.width, y * view.height]));
    }
    stroke.points = stroke.points.map((point) => point.map((at) => Math.round(at * 100) / 100));
    // Closing a shape that was cut short would fill what the reader never meant.
    this.hand.end(keep && (!moved || stroke.action === "brush") ? stroke : null);
  }

  #down(event) {
    event.preventDefault();
    this.holder.focus({ preventScroll: true });
    const finger = event.pointerType === "touch";
    this.#penSeen ||= event.pointerType === "pen";
    if (this.stroke) {
      const { first, last } = this.#painter;
      if (first.pointerType !== "touch") return; // a hand that rests beside the pen
      // A pinch, or a palm before the pen, begins as one touch, and that is not meant as a stroke.
      this.lift(finger && this.#fingerMeantIt(event));
      this.#draggers.set(last.pointerId, this.#onStage(last));
    }
    if (!finger) this.#draggers.clear();
    event.target.setPointerCapture(event.pointerId);
    const erasing = Boolean(event.buttons & PEN_ERASER);
    const drags = finger ? this.#penSeen || this.#draggers.size : event.button !== 0 && !erasing;
    if (drags || this.hand.pans()) {
      this.#draggers.set(event.pointerId, this.#onStage(event));
    } else if (this.hand.canPaint() && this.surface.ready()) {
      this.#painter = { first: event, last: event, stage: this.#stagePlace() };
      this.stroke = { ...this.hand.begin(erasing), points: [] };
      this.surface.press(event);
      this.#extend(event);
    }
  }

  #move(event) {
    const at = this.#onStage(event);
    this.cursor.hidden = event.pointerType === "touch";
    this.cursor.style.translate = `${at[0]}px ${at[1]}px`;
    if (this.stroke && this.#stageMoved()) this.lift();
    if (this.stroke && event.pointerId === this.#painter.first.pointerId) {
      const samples = event.getCoalescedEvents?.() ?? [];
      for (const sample of samples.length ? samples : [event]) {
        this.surface.move(sample);
        this.#extend(sample);
      }
      this.#painter.last = event;
    } else if (this.#draggers.has(event.pointerId)) {
      const before = [...this.#draggers.values()];
      this.#draggers.set(event.pointerId, at);
      const after = [...this.#draggers.values()];
      this.view.zoomBy(spread(after) / spread(before), middle(before), middle(after));
    }
  }

  #up(event) {
    this.#draggers.delete(event.pointerId);
    if (!this.stroke || event.pointerId !== this.#painter.first.pointerId) return;
    if (event.type === "pointerup") this.#painter.last = event;
    // The system cancels a touch that turns out to be a palm, or one of its own gestures.
    this.lift(event.type === "pointerup" || event.pointerType !== "touch" || this.#fingerMeantIt(event));
  }

  #fingerMeantIt({ timeStamp }) {
    const [[x0, y0], ...rest] = this.stroke.points;
    const far = rest.some(([x, y]) => Math.hypot(x - x0, y - y0) * this.view.scale > PINCH_START_PIXELS);
    return far && timeStamp - this.#painter.first.timeStamp > PINCH_START_MS;
  }

  #stagePlace() {
    return JSON.stringify(this.holder.getBoundingClientRect());
  }

  #stageMoved() {
    return this.#stagePlace() !== this.#painter.stage;
  }

  #wheel(event) {
    event.preventDefault();
    if (this.stroke) return;
    // A touchpad's pinch arrives as a wheel with Ctrl, in much smaller steps.
    const pixels = event.deltaY * (event.deltaMode ? WHEEL_LINE : event.ctrlKey ? 4 : 1);
    this.view.zoomBy(2 ** (-pixels / WHEEL_PIXELS_TO_DOUBLE), this.#onStage(event));
  }

  #extend(event) {
    this.stroke.points.push(this.view.toPhoto(this.#onStage(event)));
    this.hand.extend(this.stroke);
  }

  #onStage({ clientX, clientY }) {
    const { left, top } = this.holder.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }
}

const middle = (points) => [0, 1].map((axis) => points.reduce((sum, at) => sum + at[axis], 0) / points.length);
const spread = ([one, other]) => (other ? Math.max(1, Math.hypot(one[0] - other[0], one[1] - other[1])) : 1);
