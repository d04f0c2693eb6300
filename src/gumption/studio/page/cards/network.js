// A network: each neuron's activity, and each link by the signal that it carries.

import { h } from "../lib/dom.js";
import { degreeText, longest, scale, shown } from "../lib/numbers.js";
import { card } from "../parts/controls.js";

const LAYERS = 280; // the width between the first and the last
const LETTER = 6.2;
const ROW = 26;
const MOST_NEURONS = 24; // drawn in a layer

const signed = (value) => (value < 0 ? "var(--negative)" : "var(--positive)");
const size = (value) => (typeof value === "number" ? Math.abs(value) : 0);

/** @type {(part: import("./all.js").Card, node: messages.Node) => any} */
export function networkCard(part, node) {
  const { network } = part;
  const activity = node.children.map((layer) => layer.children.map(({ value }) => value));
  const layers = activity.map((layer) => layer.slice(0, MOST_NEURONS));
  const height = ROW * Math.max(4, ...layers.map((layer) => layer.length)) + 30;
  const [inputs, outputs] = [layers[0], layers.at(-1)].map((layer) => layer.map(degreeText));
  const numbers = LETTER * Math.max(5, longest([...inputs, ...outputs])) + 20;
  const [left, right] = [network.inputs, network.outputs].map(
    (names) => numbers + LETTER * longest(names.slice(0, MOST_NEURONS)) + 4,
  );
  const width = left + LAYERS + right;
  const x = scale(0, layers.length - 1, left, left + LAYERS);
  const y = (depth, k) => 4 + (height - 30) / 2 + (k - (layers[depth].length - 1) / 2) * ROW;

  const links = layers.slice(1).map((layer, depth) => {
    const signals = layer.map((_, k) =>
      layers[depth].map((value, from) => +value * network.layers[depth].weights[k][from] || 0),
    );
    const strongest = Math.max(1e-9, ...signals.flat().map(size));
    const link = (signal, from, k) => {
      const [left, right] = [x(depth), x(depth + 1)];
      const [start, end, middle] = [y(depth, from), y(depth + 1, k), (left + right) / 2];
      const d = `M${left},${start}C${middle},${start} ${middle},${end} ${right},${end}`;
      return h("path.link", {
        d,
        "--colour": signed(signal),
        "--degree": (size(signal) / strongest).toFixed(2),
      });
    };
    return signals.map((row, k) => row.map((signal, from) => link(signal, from, k)));
  });
  const neurons = layers.map((layer, depth) => {
    const strongest = Math.max(1, ...layer.map(size));
    return layer.map((value, k) => {
      const props = {
        cx: x(depth),
        cy: y(depth, k),
        r: 8,
        "--colour": signed(value),
        "--degree": size(value) / strongest,
      };
      return h("circle.neuron", props, h("title", {}, shown(value)));
    });
  });
  const last = layers.length - 1;
  const label = (depth, side, names) => (value, k) => {
    const at = (offset, anchor) => ({
      x: x(depth) + side * offset,
      y: y(depth, k) + 4,
      "text-anchor": anchor,
    });
    const anchor = side < 0 ? "end" : "start";
    return [
      h("text.degree", at(14, anchor), degreeText(value)),
      h("text", at(numbers, anchor), names[k]),
    ];
  };
  const captions = activity.map(({ length }, depth) => {
    const count = length > MOST_NEURONS ? `${MOST_NEURONS} of ${length}` : length;
    const text = `${count} ${depth ? network.layers[depth - 1].activation : "inputs"}`;
    return h("text.layer", { x: x(depth), y: height - 4, "text-anchor": "middle" }, text);
  });
  const key = ["positive", "negative"].map((sign) =>
    h("span.key", {}, h("span.swatch", { "--colour": `var(--${sign})` }), sign),
  );
  const props = {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": `Activity of ${part.name}`,
  };
  const labels = [
    layers[0].map(label(0, -1, network.inputs)),
    layers[last].map(label(last, 1, network.outputs)),
  ];
  return card(
    { ...part, kind: "net" },
    { detail: key, isWide: true },
    h("svg.network", props, links, neurons, labels, captions),
  );
}
