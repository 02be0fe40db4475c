// The streamlit-drawable-canvas on the page: it lies over the photo, takes the pen and records each stroke.
//
// This is the only file that relies on that package's insides, and on their being those of its pinned version.

const SEND = "Update the app with this drawing";
const CLEAR = "Reset canvas & history";

export class Surface {
  #root = null;

  constructor(holder, { script, side, colour }) {
    Object.assign(this, { holder, script, side });
    // What `st_canvas` in desk.py passes to its component. With any other brush it would make a new one.
    this.data = {
      canvasWidth: side,
      canvasHeight: side,
      drawingMode: "freedraw",
      strokeWidth: 1,
      strokeColor: colour,
      fillColor: "#eee",
      displayRadius: 3,
      fontSize: 20,
      label: "",
      disabled: false,
      realtimeUpdateStreamlit: false,
      backgroundImageURL: null,
      backgroundImageFit: "stretch",
      initialDrawing: { objects: [], background: "" },
    };
  }

  async load(signal) {
    this.render = (await import(this.script)).default;
    while (!signal.aborted && !this.ready()) await new Promise(requestAnimationFrame);
  }

  // Lays the canvas over the photo, again if Streamlit has replaced it, and says whether it is there.
  ready() {
    if (this.#root?.isConnected && this.#canvas) return true;
    const hosts = [...document.querySelectorAll(".st-key-drawing_canvas *")];
    this.#root = hosts.find((host) => host.shadowRoot?.querySelector(".canvas-container"))?.shadowRoot;
    if (this.#root) this.holder.replaceChildren(this.#root.querySelector(".canvas-container"));
    return Boolean(this.#root);
  }

  press(event) {
    this.#tell("mousedown", event);
  }

  move(event) {
    this.#tell("mousemove", event);
  }

  // Ends the stroke, and gives its points as shares of the canvas's width and height. The canvas is left empty.
  lift({ clientX, clientY }) {
    // Fabric drops a stroke's last point but one, so give it one to spare.
    this.#tell("mousemove", { clientX, clientY });
    this.#tell("mousemove", { clientX: clientX + 0.01, clientY });
    this.#tell("mouseup", { clientX, clientY });
    // Have the drawing handed over here and now: on its way through a run of the script, it could be lost.
    let drawing;
    const setStateValue = (_, value) => (drawing = value.raw);
    this.render({ data: this.data, parentElement: this.#root, setStateValue });
    this.#click(SEND);
    this.#click(CLEAR);
    // Each step of the path starts with a point that the pen passed through.
    return drawing.objects.at(-1).path.map(([, x, y]) => [x / this.side, y / this.side]);
  }

  get #canvas() {
    return this.holder.querySelector(".upper-canvas");
  }

  // Fabric listens for mouse events, which come once a frame and in whole pixels. Passing on pointer events
  // under those names gives it every sample of a mouse, a pen or a finger, to a fraction of a pixel.
  #tell(type, { clientX, clientY }) {
    const details = { clientX, clientY, isPrimary: true, bubbles: true, composed: true };
    this.#canvas.dispatchEvent(new PointerEvent(type, details));
  }

  #click(name) {
    this.#root.querySelector(`button[aria-label="${name}"]`).click();
  }
}
