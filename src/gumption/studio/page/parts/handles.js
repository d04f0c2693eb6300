// The points of terms, to drag or to move with the arrow keys.

import { editor } from "../actions.js";
import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { clamp, snapped, stepFor } from "../lib/numbers.js";
import { arrowKeys, dragging } from "../lib/pointer.js";
import { heldOr } from "../server.js";
import { change, ui } from "../state.js";

/** Once a term is chosen only its handles answer, since neighbours' feet often lie together. */
export function handles(variable, x, y) {
  const chosen = ui.term?.variable === variable.name ? ui.term.name : null;
  const groups = variable.terms.map((term, k) => {
    const props = { "--colour": termColour(k), class: { chosen: term.name === chosen } };
    const rivals = variable.terms.find(({ name }) => name === chosen && name !== term.name);
    const taken = rivals?.handles.map((other) => String(placeOf(rivals, other))) ?? [];
    const all = term.handles.map(
      (spec) => !taken.includes(String(placeOf(term, spec))) && handle(variable, term, spec, x, y),
    );
    return h("g.handles", props, all);
  });
  return h("g", {}, groups);
}

const valueOf = (point) => heldOr(point.address, point.value);

function placeOf(term, { point, degree_point, origin, scale, degree }) {
  const rise = term.points[degree_point];
  return [
    origin + scale * valueOf(term.points[point]),
    (rise ? valueOf(rise) : degree) * term.height,
  ];
}

/** @type {(variable: messages.Variable, term: messages.Term, spec: messages.Handle, x, y) => any} */
function handle(variable, term, spec, x, y) {
  const edit = editor();
  const { low, high } = variable;
  const [point, rise] = [term.points[spec.point], term.points[spec.degree_point]];
  const [position, degree] = placeOf(term, spec);
  if (position < low || position > high) return null;
  const step = stepFor(high - low);
  const isDistance = spec.scale !== 1 || spec.origin !== 0 || /width|deviation/.test(point.name);
  const [least, most] = [isDistance ? step : (spec.least ?? -Infinity), spec.most ?? Infinity];

  const moveTo = (value, newDegree, gesture) => {
    const changes = [[point.address, clamp(snapped(value, step), least, most)]];
    if (rise) changes.push([rise.address, clamp(snapped(newDegree, 0.01), 0, 1)]);
    edit(changes, gesture);
  };
  const drag = (to, gesture) => {
    const value = (clamp(x.invert(to.x), low, high) - spec.origin) / spec.scale;
    moveTo(value, y.invert(to.y) / term.height, gesture);
  };
  const nudge = (right, up) => {
    const steps = (right || (rise ? 0 : up)) * Math.sign(spec.scale);
    const reach = clamp(position + steps * step * spec.scale, low, high);
    moveTo((reach - spec.origin) / spec.scale, rise && valueOf(rise) + up / 100, null);
  };
  const choose = () => change({ term: { variable: variable.name, name: term.name } });
  const label = `${variable.name} ${term.name} ${point.name.replaceAll("_", " ")}`;
  return h(
    "circle.handle",
    {
      key: String(point.address),
      cx: x(position),
      cy: y(degree),
      r: 4.5,
      role: "slider",
      tabindex: ui.term?.variable === variable.name && ui.term.name === term.name ? 0 : -1,
      "aria-label": label,
      "aria-valuenow": valueOf(point),
      "aria-valuemin": Math.max(least, isDistance ? 0 : low),
      "aria-valuemax": Math.min(most, isDistance ? high - low : high),
      onpointerdown: dragging(drag, { fromPress: false, start: choose }),
      onkeydown: arrowKeys(nudge),
    },
    h("title", {}, `${label}: ${valueOf(point)}`),
  );
}
