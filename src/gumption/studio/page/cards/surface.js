// One output over two inputs, hatched where no rule fires. Pointing at it moves those inputs.

import { inputValue, moveInputs } from "../actions.js";
import { rampColour, termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, longest, scale, sequence, shown, snapped, stepFor, ticks } from "../lib/numbers.js";
import { dragging } from "../lib/pointer.js";
import { card, menu } from "../parts/controls.js";
import { heldOr, send } from "../server.js";
import { cached, state } from "../state.js";

const [WIDTH, LEFT, RIGHT, TOP] = [330, 30, 326, 4];
const LETTER = 5.8;

const optionsOf = ({ kind, options }) => (kind === "flag" ? ["false", "true"] : options);

export function surfaceCard(part) {
  const { surface, brain } = state;
  if (
    !surface ||
    ![surface.x, surface.y ?? surface.x, surface.output].every((name) => state.named.has(name))
  )
    return null;
  const bottom = surface.y ? 208 : 60;
  const up = surface.y && axisOf(surface.y, bottom, TOP);
  const roomFor = (axis) => LETTER * longest(axis ? axis.labels.map(([, text]) => text) : []);
  const across = axisOf(surface.x, LEFT, RIGHT);
  const overhang = Math.max(0, roomFor(up) + 6 - LEFT);
  const isCrowded = (roomFor(across) + 4) * across.labels.length > RIGHT - LEFT;
  const acrossLabel = ([x, text]) =>
    isCrowded
      ? { transform: `translate(${x + 3} ${bottom + 5}) rotate(-90)`, "text-anchor": "end" }
      : {
          x,
          y: bottom + 14,
          "text-anchor": x + (LETTER * text.length) / 2 > WIDTH ? "end" : "middle",
        };
  const options = optionsOf(state.named.get(surface.output));
  const colourOf = (shade) =>
    options.length ? termColour(shade) : rampColour(shade / (surface.levels - 1));

  const paths = pathsIn(surface);
  const cells = `translate(${LEFT} ${bottom}) scale(${(RIGHT - LEFT) / surface.columns} ${(TOP - bottom) / surface.rows})`;
  const shades = [...paths.shades].map(
    ([shade, d]) => shade >= 0 && h("path", { d, "--colour": colourOf(shade) }),
  );
  const area = { x: LEFT, y: TOP, width: RIGHT - LEFT, height: bottom - TOP };
  const point = ({ x, y }) =>
    moveInputs([[surface.x, across.valueAt(x)], ...(up ? [[surface.y, up.valueAt(y)]] : [])]);
  const picture = h(
    "svg.surface",
    {
      viewBox: `${-overhang} 0 ${WIDTH + overhang} ${bottom + 18 + (isCrowded ? roomFor(across) - 8 : 0)}`,
      role: "img",
      "aria-label": `${surface.output} over ${surface.x}${up ? ` and ${surface.y}` : ""}`,
    },
    h(
      "defs",
      {},
      hatching(),
      h("clipPath", { id: "gaps" }, h("path", { d: paths.gaps, transform: cells })),
    ),
    h("g.shades", { transform: cells, opacity: options.length ? 0.7 : 1 }, shades),
    h("rect.gaps", { ...area, fill: "url(#hatching)", "clip-path": "url(#gaps)" }),
    h(
      "g.axis",
      {},
      across.labels.map((label) => h("text", acrossLabel(label), label[1])),
      up &&
        up.labels.map(([y, text]) =>
          h("text", { x: LEFT - 5, y: y + 4, "text-anchor": "end" }, text),
        ),
    ),
    Number.isFinite(across.now + (up ? up.now : 0)) &&
      h("circle.here", { cx: across.now, cy: up ? up.now : (TOP + bottom) / 2, r: 5 }),
    h("rect.touch", { ...area, onpointerdown: dragging(point) }),
  );
  const detail = brain.remembers && "from this step’s memory";
  return card(part, { detail }, choosers(surface), picture, key(surface, options, colourOf));
}

function axisOf(name, start, end) {
  const variable = state.named.get(name);
  const options = optionsOf(variable);
  const value = inputValue(name);
  if (options.length) {
    const place = scale(-0.5, options.length - 0.5, start, end);
    const index = (position) => clamp(Math.round(place.invert(position)), 0, options.length - 1);
    return {
      now: value == null ? NaN : place(typeof value === "number" ? value : options.indexOf(value)),
      labels: options.map((option, k) => [place(k), option]),
      valueAt: (position) =>
        variable.kind === "flag" ? index(position) : options[index(position)],
    };
  }
  const { low, high } = variable;
  const place = scale(low, high, start, end);
  return {
    now: value != null && value >= low && value <= high ? place(value) : NaN,
    labels: ticks(low, high).map((tick) => [place(tick), String(tick)]),
    valueAt: (position) => clamp(snapped(place.invert(position), stepFor(high - low)), low, high),
  };
}

const pathsIn = cached((/** @type {messages.Surface} */ { shades, gaps, columns }) => ({
  shades: pathsOf(shades, columns),
  gaps: pathsOf(gaps, columns).get(1),
}));

function pathsOf(runs, columns) {
  const paths = new Map();
  for (const [start, length, value] of runs) {
    const strip = `M${start % columns},${Math.floor(start / columns)}h${length}v1h${-length}z`;
    paths.set(value, (paths.get(value) ?? "") + strip);
  }
  return paths;
}

function hatching() {
  const props = {
    id: "hatching",
    width: 6,
    height: 6,
    patternUnits: "userSpaceOnUse",
    patternTransform: "rotate(45)",
  };
  return h("pattern", props, h("rect", { width: 6, height: 6 }), h("path", { d: "M3,0v6" }));
}

function choosers(drawn) {
  const { x, y, output } = heldOr("axes", drawn);
  const { inputs, outputs } = state.brain;
  const choose = (changes) => {
    const axes = { x, y, output, ...changes };
    send("surface", axes, { holds: [["axes", axes]] });
  };
  return h(
    "div.choosers",
    {},
    menu("Surface output", outputs, output, (output) => choose({ output })),
    h(
      "span",
      {},
      "→ ",
      menu("Input across", inputs, x, (name) => choose({ x: name, y: name === y ? x : y })),
    ),
    y &&
      h(
        "span",
        {},
        "↑ ",
        menu("Input upwards", inputs, y, (name) => choose({ y: name, x: name === x ? y : x })),
      ),
  );
}

/** @param {messages.Surface} surface */
function key({ low, high, gaps, shades }, options, colourOf) {
  const ramp = `linear-gradient(90deg, ${sequence(5).map((k) => rampColour(k / 4))})`;
  const colours = options.length
    ? options.map((option, k) =>
        h("span.key", {}, h("span.swatch", { "--colour": colourOf(k) }), option),
      )
    : h("span.key", {}, shown(low, 3), h("span.ramp", { "--ramp": ramp }), shown(high, 3));
  return h(
    "div.keys",
    {},
    colours,
    gaps.length > 0 && h("span.key", {}, h("span.swatch.hatched"), "no rule fires"),
    shades.some(([, , shade]) => shade < 0) && h("span.key", {}, "blank: no value, or not known"),
  );
}
