// A state machine. If fuzzy, each state is filled to its degree and each arrow is as thick as its
// flow. If crisp, the state that holds is lit, above the transitions and why each was not taken.

import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { degreeText, longest } from "../lib/numbers.js";
import { card, showLine } from "../parts/controls.js";
import { state } from "../state.js";
import { rows } from "./trace.js";

const WIDTH = 330;
const RADIUS = 24;
const BEND = 16;
const LETTER = 7; // the width of one in a state's name

/** @type {(part: import("./all.js").Card, node: messages.Node) => any} */
export function statesCard(part, trace) {
  const { machine } = part;
  const states = trace.children.filter(({ kind }) => kind === "state");
  const ways = trace.children.filter(({ transition }) => transition);
  const { places, width, height } = ring(states.length, LETTER * longest(machine.states));
  const placeOf = (name) => places[machine.states.indexOf(name)];
  const perSecond = machine.is_timed && !machine.is_crisp ? 1 / (state.decision.dt || 1) : 1;
  const before = strongest(states, ({ value }) => value);
  const flows = ways.map(({ transition: [source, target], is_fuzzy, degree, status, line }) => {
    const amount = is_fuzzy ? degree : Number(status === "fired");
    return { source: source ?? before.label, target, amount, line };
  });
  const arrows = merged(flows).map((flow) =>
    arrow(flow, placeOf(flow.source), placeOf(flow.target), flow.amount * perSecond, machine),
  );
  const nodes = states.map(({ label, degree }, k) =>
    node(label, degree, places[k], k, height, machine),
  );
  const props = {
    viewBox: `0 0 ${width} ${height}`,
    role: "group",
    "aria-label": `States of ${part.name}`,
  };
  const held = strongest(states, ({ degree }) => degree);
  const detail = held.degree > 0 && (machine.is_crisp ? held.label : `mostly ${held.label}`);
  return card(
    part,
    { detail, isWide: width > WIDTH * 1.4 },
    h("svg.machine", { ...props, "--natural": `${width * 1.2}px` }, arrows, nodes),
    machine.is_crisp && h("p.context", {}, detail && `${held.label} ${held.remark}`),
    machine.is_crisp && rows(ways, part.key),
  );
}

const strongest = (states, degreeOf) =>
  states.reduce((best, each) => (degreeOf(each) > degreeOf(best) ? each : best));

function ring(count, nameWidth) {
  const width = Math.max(WIDTH, count * Math.max(52, nameWidth * 0.75), 2 * nameWidth + 20);
  const margin = Math.max(count < 3 ? 70 : 50, nameWidth / 2 + 2);
  if (count < 3) {
    const xs = count === 1 ? [width / 2] : [margin, width - margin];
    return { width, height: 96, places: xs.map((x) => [x, 38]) };
  }
  const height = count === 3 ? 216 : Math.max(236, count * 42);
  const places = Array.from({ length: count }, (_, k) => {
    const angle = (2 * Math.PI * k) / count;
    return [Math.sin(angle), -Math.cos(angle)];
  });
  const lowest = Math.max(...places.map(([, y]) => y));
  const fitted = places.map(([x, y]) => [
    width / 2 + x * (width / 2 - margin),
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

/** @param {messages.Machine} machine */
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
      onclick: () => flow.line && showLine(flow.line),
    },
    h("title", {}, ways.map(({ text }) => text).join("\n")),
    h("path.shaft", { d: `M${start}Q${control} ${base}` }),
    h("path.head", { d: `M${tip}L${wing(0.55)}L${wing(-0.55)}Z` }),
    isFlowing &&
      !machine.is_crisp &&
      h("text", { x: labelX, y: labelY + 4 }, degreeText(rate) + (machine.is_timed ? "/s" : "")),
  );
}

function node(name, degree, place, index, height, { is_crisp }) {
  const [x, y] = place;
  const isAbove = height > 100 && y < height / 2 - 1;
  const round = 2 * Math.PI * (RADIUS - 2.5);
  const circle = { cx: x, cy: y, r: RADIUS - 2.5 };
  return h(
    "g.state",
    {
      "--colour": termColour(index),
      "--degree": degree ?? 0,
      role: "img",
      "aria-label": `${name} ${is_crisp ? (degree ? "holds" : "does not hold") : degreeText(degree)}`,
    },
    h("circle.disc", circle),
    h("circle.share", {
      ...circle,
      "stroke-dasharray": `${round * degree} ${round}`,
      transform: `rotate(-90 ${x} ${y})`,
    }),
    h("text.degree", { x, y: y + 4 }, is_crisp ? degree === 1 && "●" : degreeText(degree)),
    h("text.name", { x, y: isAbove ? y - RADIUS - 7 : y + RADIUS + 15 }, name),
  );
}
