// A small map of the open mouth, as one sees it facing the patient: their right is on the left.

const SVG = "http://www.w3.org/2000/svg";
const MIDLINE_HALF_WIDTH = 5;
// Each site's right half, back to front, and whether it crosses the midline. The left half is its mirror image.
const HALVES = [
  ["upper lip", "#dd9a9a", true, "M0 0C-64 0-108 44-112 100H0Z"],
  ["lower lip", "#dd9a9a", true, "M0 200C-64 200-108 156-112 100H0Z"],
  ["buccal mucosa", "#f1c3bd", false, "M0 15C-56 15-94 50-97 100C-94 150-56 185 0 185Z"],
  ["commissure", "#cc8585", false, "M-103 88a12 12 0 1 0 0 24a12 12 0 1 0 0-24Z"],
  ["upper gingiva", "#e9a9ad", true, "M0 15C-46 15-66 46-66 86H0Z"],
  ["lower gingiva", "#e9a9ad", true, "M0 185C-46 185-66 154-66 108H0Z"],
  ["retromolar area", "#dd9a9a", false, "M-66 86H-44V108H-66Z"],
  ["oropharynx", "#96595e", true, "M0 70H-45V108H0Z"],
  ["hard palate", "#f6d5cf", true, "M0 36C-26 36-39 47-43 62H0Z"],
  ["soft palate", "#edb6b0", true, "M0 62H-43L-45 94C-36 76-14 74-6 80C-6 86-3 90 0 90Z"],
  ["floor of mouth", "#f6d5cf", true, "M0 166C-30 166-45 144-45 108H0Z"],
  ["ventral tongue", "#c9808c", true, "M0 153C-18 153-29 145-33 128H0Z"],
  ["lateral tongue", "#e09095", false, "M0 140C-26 140-43 126-42 103C-30 97-10 97 0 99Z"],
  ["dorsal tongue", "#f0b1b3", true, "M0 140C-17 139-28 122-27 99C-18 97-8 97 0 99Z"],
];
const TEETH = "M0 31C-33 31-49 54-50 84M0 171C-35 171-50 146-50 110";

export class MouthMap {
  // `choose(site, side)` hears of each click.
  constructor(svg, choose) {
    this.svg = svg;
    svg.setAttribute("viewBox", "-118 -2 236 204");
    for (const [side, mirror] of [["right", 1], ["left", -1]]) {
      const half = draw(svg, "g", { transform: `scale(${mirror} 1)` });
      for (const [site, fill, hasMidline, d] of HALVES) {
        const shape = draw(half, "path", { d, fill, "data-site": site, "data-side": side });
        draw(shape, "title", {}).textContent = `${side} ${site}`;
        shape.onclick = ({ clientX, clientY }) => {
          const { x } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
          choose(site, hasMidline && Math.abs(x) < MIDLINE_HALF_WIDTH ? "midline" : side);
        };
      }
      draw(half, "path", { d: TEETH, class: "teeth" });
      draw(svg, "text", { x: -96 * mirror, y: 14 }).textContent = side === "right" ? "Right" : "Left";
    }
  }

  // A whole site, such as the tongue, lights all its parts.
  show(site, side) {
    for (const shape of this.svg.querySelectorAll("[data-site]")) {
      const onThatSide = !["left", "right"].includes(side) || shape.dataset.side === side;
      shape.classList.toggle("chosen", Boolean(site) && shape.dataset.site.endsWith(site) && onThatSide);
    }
  }
}

function draw(parent, tag, attributes) {
  const element = parent.appendChild(document.createElementNS(SVG, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
