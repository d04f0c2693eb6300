// One value through time: a line for a number, and named bands for a choice or a flag.

import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { scale, sequence } from "../lib/numbers.js";

export const WIDTH = 1000; // units across, stretched to fit
export const ROW = 14; // pixels
const LETTER = 6; // pixels that a label needs for each

export const percent = (units) => `${(100 * units) / WIDTH}%`;

const stretched = (...content) =>
  h("svg", { viewBox: `0 0 ${WIDTH} ${ROW}`, preserveAspectRatio: "none", height: ROW }, content);

export function choiceTrack(values, x, { kind, options }, pixels) {
  const paths = sequence(options.length || 2).map(() => "");
  const labels = [];
  for (let from = 0, to = 1; from < values.length; to++) {
    if (to < values.length && values[to] === values[from]) continue;
    const width = Math.max(x(to) - x(from), 1); // a single step must still be seen
    const name = options[values[from]];
    if (values[from] in paths)
      paths[values[from]] += `M${x(from)},1h${width}v${ROW - 2}h${-width}z`;
    if ((width * pixels) / WIDTH > LETTER * name?.length + 6)
      labels.push(h("text", { x: percent(x(from)), dx: 4, y: ROW - 3.5 }, name));
    from = to;
  }
  const band = (d, k) =>
    h("path.band", { d, "--colour": termColour(k) }, h("title", {}, options[k] ?? "true"));
  return [stretched(kind === "flag" ? band(paths[1], 0) : paths.map(band)), labels];
}

export function differenceTrack(steps, x, stride) {
  const width = Math.max(x(stride) - x(0), 1);
  const d = steps.map((step) => `M${x(step)},4h${width}v${ROW - 8}h${-width}z`).join("");
  return stretched(h("path.difference", { d }));
}

export function numberTrack(values, x) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min, Math.max].map((pick) =>
    known.reduce((a, b) => pick(a, b), known[0]),
  );
  const y = high > low ? scale(low, high, ROW - 2.5, 2.5) : () => ROW / 2;
  const move = (value, k) =>
    `${values[k - 1] == null ? "M" : "L"}${x(k + 0.5).toFixed(1)},${y(value).toFixed(1)}`;
  return stretched(
    h("path.trace", {
      d: values.map((value, k) => (value === null ? "" : move(value, k))).join(""),
    }),
  );
}
