// A fuzzy state machine: each state filled to its degree, and each arrow as thick as its flow.

import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { degreeText, shortened } from "../lib/numbers.js";
import { card, showLine } from "../parts/controls.js";
import { lineOf, own, state, stepOf } from "../state.js";

const WIDTH = 330;
const RADIUS = 24;
const BEND = 16;

export function statesCard(machine) {
  const { after, flows } = stepOf("states", machine.name);
  const { places, width, height } = ring(machine.states.length);
  const placeOf = (name) => places[machine.states.indexOf(name)];
  const perSecond = machine.isTimed ? 1 / (state.frame.dt || 1) : 1;
  const arrows = merged(flows).map((flow) =>
    arrow(flow, placeOf(flow.source), placeOf(flow.target), flow.amount * perSecond, machine),
  );
  const nodes = machine.states.map((name, k) => node(name, own(after, name), places[k], k, height));
  const strongest = machine.states.reduce((best, name) =>
    own(after, name) > own(after, best) ? name : best,
  );
  const props = {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": `States of ${machine.name}`,
  };
  return card(
    machine,
    { detail: `mostly ${strongest}`, isWide: width > WIDTH * 1.4 },
    h("svg.machine", props, arrows, nodes),
  );
}

function ring(count) {
  const width = Math.max(WIDTH, count * 52);
  if (count < 3)
    return {
      width,
      height: 96,
      places:
        count === 1
          ? [[width / 2, 38]]
          : [
              [70, 38],
              [width - 70, 38],
            ],
    };
  const height = count === 3 ? 216 : Math.max(236, count * 42);
  const places = Array.from({ length: count }, (_, k) => {
    const angle = (2 * Math.PI * k) / count;
    return [Math.sin(angle), -Math.cos(angle)];
  });
  const lowest = Math.max(...places.map(([, y]) => y));
  const fitted = places.map(([x, y]) => [
    width / 2 + x * (width / 2 - 50),
    46 + ((y + 1) / (lowest + 1)) * (height - 94),
  ]);
  return { width, height, places: fitted };
}

/** One arrow for each pair of states, however many transitions join them. */
function merged(flows) {
  const pairs = new Map();
  for (const flow of flows.filter(({ source, target }) => source !== target)) {
    const key = JSON.stringify([flow.source, flow.target]);
    const old = pairs.get(key) ?? { amount: 0 };
    pairs.set(key, {
      ...(old.amount > flow.amount ? old : flow),
      amount: old.amount + flow.amount,
    });
  }
  return [...pairs.values()];
}

function arrow(flow, from, to, rate, machine) {
  const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
  const normal = [(to[1] - from[1]) / length, (from[0] - to[0]) / length];
  const aside = (distance) => from.map((_, k) => (from[k] + to[k]) / 2 + normal[k] * distance);
  const control = aside(BEND * 1.6);
  const towardsControl = (point, distance) => {
    const reach = Math.hypot(control[0] - point[0], control[1] - point[1]);
    return point.map((part, k) => part + ((control[k] - part) / reach) * distance);
  };
  const [start, base, tip] = [
    towardsControl(from, RADIUS + 3),
    towardsControl(to, RADIUS + 12),
    towardsControl(to, RADIUS + 3),
  ];
  const wing = (side) => [base[0] + (tip[1] - base[1]) * side, base[1] - (tip[0] - base[0]) * side];
  const [labelX, labelY] = aside(BEND * 0.9);
  const ways = machine.transitions.filter(
    ({ source, target }) => target === flow.target && [null, flow.source].includes(source),
  );
  const isFlowing = rate >= 0.005;
  return h(
    "g.flow",
    {
      class: { flowing: isFlowing },
      "--width": 1.2 + 3.5 * Math.sqrt(Math.min(rate, 1)),
      onclick: () => lineOf(flow) && showLine(flow.line),
    },
    h("title", {}, ways.map(({ text }) => text).join("\n")),
    h("path.shaft", { d: `M${start}Q${control} ${base}` }),
    h("path.head", { d: `M${tip}L${wing(0.55)}L${wing(-0.55)}Z` }),
    isFlowing &&
      h("text", { x: labelX, y: labelY + 4 }, degreeText(rate) + (machine.isTimed ? "/s" : "")),
  );
}

function node(name, degree, [x, y], index, height) {
  const isAbove = height > 100 && y < height / 2 - 1;
  const round = 2 * Math.PI * (RADIUS - 2.5);
  const circle = { cx: x, cy: y, r: RADIUS - 2.5 };
  return h(
    "g.state",
    {
      "--colour": termColour(index),
      "--degree": degree ?? 0,
      role: "img",
      "aria-label": `${name} ${degreeText(degree)}`,
    },
    h("circle.disc", circle),
    h("circle.share", {
      ...circle,
      "stroke-dasharray": `${round * degree} ${round}`,
      transform: `rotate(-90 ${x} ${y})`,
    }),
    h("text.degree", { x, y: y + 4 }, degreeText(degree)),
    h("text.name", { x, y: isAbove ? y - RADIUS - 7 : y + RADIUS + 15 }, shortened(name, 14)),
  );
}
