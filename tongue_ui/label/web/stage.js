// The photo with its paint, and the tools that act on it.

import { Guides } from "./guides.js";
import { Ink } from "./ink.js";
import { Picture } from "./picture.js";
import { Pointers } from "./pointers.js";
import { Surface } from "./surface.js";
import { extent } from "./tool.js";
import { View } from "./view.js";

const ZOOM_STEP = Math.SQRT2;
const SIZE_STEP = 1.25;
const PAN_SHARE = 0.2;
const PAINTLESS = ["box", "ruler"];

export class Stage {
  reading = null;
  proposal = null;
  // Another reader's labels, shown in place of the reading during adjudication.
  peek = null;
  // Each a `Tool`.
  aids = [];
  #frame = null;
  #viewMoved = false;

  constructor(root, data, signal) {
    const get = (id) => root.getElementById(id);
    Object.assign(this, { element: get("stage"), tools: get("tools").elements, labels: data.labels });
    this.get = get;
    this.view = new View();
    this.guides = new Guides(get("guides"), this.view);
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
      this.settle();
    });
    get("tools").oninput = ({ target }) => {
      if (target.name === "tool") this.settle();
      this.#applyTools();
      if (target.name === "tool") for (const aid of this.aids) aid.toolChosen(this.tool);
      this.#drawGuides();
    };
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

  get tool() {
    return this.tools.tool.value;
  }

  // Picks classes or tools by their values, as a click on each would.
  choose(...values) {
    for (const value of values) this.get("tools").querySelector(`[value=${value}]`).click();
  }

  // Ends whatever is under way, and keeps it.
  settle() {
    this.pointers.lift();
    for (const aid of this.reading ? this.aids : []) aid.settle();
  }

  show(reading, whole, details) {
    Object.assign(this, { reading, proposal: null, peek: null });
    for (const aid of this.aids) aid.open(reading, details);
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
    return this.tool === "pan" || this.element.classList.contains("grabbing") || Boolean(this.peek);
  }

  canPaint() {
    return this.reading && !this.element.closest("[aria-busy=true]");
  }

  begin(erasing) {
    this.reveal();
    const tool = erasing ? "eraser" : this.tool;
    return {
      action: tool === "eraser" ? "brush" : tool,
      label: this.labels[tool === "eraser" ? "unpainted" : this.tools.label.value],
      width: this.tools.size.value / this.view.scale,
    };
  }

  extend(stroke) {
    if (PAINTLESS.includes(stroke.action)) this.#drawGuides();
    else this.ink.add(this.#underWay({ ...stroke, points: stroke.points.slice(-2) }));
  }

  end(stroke) {
    const isSpeck = stroke?.action === "outline" && boxArea(stroke.points) * this.view.scale ** 2 < 4;
    if (stroke && !this.aids.some((aid) => aid.take(stroke)) && !isSpeck) this.reading.add(stroke);
    this.redraw();
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = null;
    if (this.#viewMoved) this.picture.draw();
    this.#viewMoved = false;
    this.#drawGuides();
    if (this.peek) return this.ink.draw([{ regions: this.peek }]);
    const { stroke } = this.pointers;
    const done = this.reading?.painting ?? [];
    const paints = stroke && !PAINTLESS.includes(stroke.action);
    this.ink.draw(paints ? [...done, this.#underWay(stroke)] : done, this.proposal);
  }

  // With all else that follows the tools' state: their hint, and whether there is a step to undo or redo.
  #drawGuides() {
    const { get } = this;
    const aids = this.reading && !this.peek ? this.aids : [];
    this.guides.clear();
    for (const aid of aids) aid.draw(this.guides, this.pointers.stroke);
    const hint = aids.map((aid) => aid.hint(this.tool)).find(Boolean);
    get("hint").hidden = !hint;
    get("hint").firstElementChild.textContent = hint ?? "";
    const { done = [], undone = [] } = this.reading?.history ?? {};
    for (const [action, steps] of [["undo", done], ["redo", undone]]) {
      get(action).ariaDisabled = !steps.length && !aids.some((aid) => aid.canStep(action));
    }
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
    if (this.canPaint() && !this.peek && !this.aids.some((aid) => aid.step(action))) this.reading.step(action);
    this.redraw();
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
  const [left, top, right, bottom] = extent(points);
  return (right - left) * (bottom - top);
}
