// The photo with its paint, and the tools that act on it.

import { Ink } from "./ink.js";
import { Picture } from "./picture.js";
import { Pointers } from "./pointers.js";
import { Surface } from "./surface.js";
import { View } from "./view.js";

const ZOOM_STEP = Math.SQRT2;
const SIZE_STEP = 1.25;
const PAN_SHARE = 0.2;

export class Stage {
  reading = null;
  proposal = null;
  // Another reader's labels, shown in place of the reading during adjudication.
  peek = null;
  #frame = null;
  #viewMoved = false;

  constructor(root, data, signal) {
    const get = (id) => root.getElementById(id);
    Object.assign(this, { element: get("stage"), tools: get("tools").elements, labels: data.labels });
    this.view = new View();
    this.picture = new Picture(get("photo"), get("overview"), this.view);
    this.ink = new Ink(get("ink"), get("proposal"), this.view, data);
    this.surface = new Surface(get("surface"), data.canvas);
    this.pointers = new Pointers(get("surface"), get("cursor"), this.surface, this.view, this, signal);
    for (const swatch of root.querySelectorAll("[data-swatch]")) {
      swatch.style.background = `url(${this.ink.tiles[data.labels[swatch.dataset.swatch]].toDataURL()})`;
    }
    this.view.onChange = () => {
      get("zoom").textContent = `${+this.view.zoom.toFixed(1)}×`;
      get("photo").dataset.sharp = false;
      this.#viewMoved = true;
      this.redraw();
    };
    const resized = new ResizeObserver(() => this.#measure());
    resized.observe(this.element);
    this.#measure();
    signal.addEventListener("abort", () => {
      resized.disconnect();
      this.pointers.lift();
    });
    get("tools").oninput = () => this.#applyTools();
    this.#applyTools();
  }

  // What the buttons with these `data-command` names do.
  commands = {
    smaller: () => this.#resizeBrush(1 / SIZE_STEP),
    larger: () => this.#resizeBrush(SIZE_STEP),
    undo: () => this.#step("undo"),
    redo: () => this.#step("redo"),
    zoomIn: () => this.#look(() => this.view.zoomBy(ZOOM_STEP)),
    zoomOut: () => this.#look(() => this.view.zoomBy(1 / ZOOM_STEP)),
    fit: () => this.#look(() => this.view.fit()),
    left: () => this.#pan(1, 0),
    right: () => this.#pan(-1, 0),
    up: () => this.#pan(0, 1),
    down: () => this.#pan(0, -1),
    plainView: () => {
      this.tools.brightness.value = this.tools.contrast.value = 1;
      this.#applyTools();
    },
  };

  show(reading, whole) {
    Object.assign(this, { reading, proposal: null, peek: null });
    this.picture.show(reading?.address, whole);
    this.view.show(reading?.photo ?? this.view.photo);
    this.reveal();
    // At once, so that the last photo is never on the screen when the pen can paint on this one.
    this.#draw();
  }

  reveal() {
    this.tools.hide.checked = false;
    this.#applyTools();
  }

  redraw() {
    this.#frame ??= requestAnimationFrame(() => this.#draw());
  }

  pans() {
    return this.tools.tool.value === "pan" || this.element.classList.contains("grabbing") || Boolean(this.peek);
  }

  canPaint() {
    return this.reading && !this.element.closest("[aria-busy=true]");
  }

  begin(erasing) {
    this.reveal();
    const tool = erasing ? "eraser" : this.tools.tool.value;
    return {
      action: tool === "outline" ? "outline" : "brush",
      label: this.labels[tool === "eraser" ? "unpainted" : this.tools.label.value],
      width: this.tools.size.value / this.view.scale,
    };
  }

  extend(stroke) {
    this.ink.add(this.#underWay({ ...stroke, points: stroke.points.slice(-2) }));
  }

  end(stroke) {
    const isSpeck = stroke?.action === "outline" && boxArea(stroke.points) * this.view.scale ** 2 < 4;
    if (stroke && !isSpeck) this.reading.add(stroke);
    this.redraw();
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    if (this.#viewMoved) this.picture.draw();
    this.#viewMoved = false;
    if (this.peek) return this.ink.draw([{ regions: this.peek }]);
    const { stroke } = this.pointers;
    const done = this.reading?.history.done ?? [];
    this.ink.draw(stroke ? [...done, this.#underWay(stroke)] : done, this.proposal);
  }

  // An outline is a thin line until it is closed.
  #underWay(stroke) {
    return stroke.action === "outline" ? { ...stroke, action: "brush", width: 5 / this.view.scale } : stroke;
  }

  #measure() {
    const { width, height } = this.element.getBoundingClientRect();
    this.pointers.lift();
    if (width && height) this.view.resize(width, height);
  }

  #applyTools() {
    const { tool, size, hide, opacity, brightness, contrast } = this.tools;
    const style = this.element.style;
    this.element.dataset.tool = tool.value;
    style.setProperty("--brush", `${size.value}px`);
    style.setProperty("--paint", hide.checked ? 0 : opacity.value);
    const adjusted = brightness.value !== "1" || contrast.value !== "1";
    style.setProperty("--light", adjusted ? `brightness(${brightness.value}) contrast(${contrast.value})` : "none");
  }

  #resizeBrush(factor) {
    const round = factor > 1 ? Math.ceil : Math.floor;
    this.tools.size.value = round(this.tools.size.value * factor);
    this.#applyTools();
  }

  #step(action) {
    this.pointers.lift();
    if (this.canPaint() && !this.peek) this.reading.step(action);
  }

  #pan(x, y) {
    this.#look(() => this.view.panBy(x * PAN_SHARE * this.view.width, y * PAN_SHARE * this.view.height));
  }

  // The photo holds still under a pen that is down.
  #look(move) {
    if (!this.pointers.stroke) move();
  }
}

function boxArea(points) {
  const extent = (axis) => Math.max(...points.map((at) => at[axis])) - Math.min(...points.map((at) => at[axis]));
  return extent(0) * extent(1);
}
