// Every point of the brain on one map, with x to the right and y upwards. Inputs can be dragged.

import { inputValue, itemValue, moveInputs, setItem } from "../actions.js";
import { termColour } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import {
  clamp,
  pointText,
  scale,
  sequence,
  shown,
  snapped,
  stepFor,
  ticks,
} from "../lib/numbers.js";
import { arrowKeys, dragging } from "../lib/pointer.js";
import { card } from "../parts/controls.js";
import { heldOr } from "../server.js";
import { grouped, own, state } from "../state.js";

const [WIDTH, HEIGHT] = [330, 240];
const LEAST_REACH = 10; // from the middle to the top
const LINE = 13; // pixels
const APART = 11; // pixels between two inputs' dots
const MOST_NAMED_ITEMS = 12;

let view = null;

/** Each has a `move` if it can be dragged. `isFaint` marks the items that are only remembered. */
function knownPoints() {
  const { variables, inputs, outputs } = state.brain;
  const valueOf = (/** @type {messages.Variable} */ { name, address, value }) => {
    if (inputs.includes(name)) return inputValue(name);
    if (outputs.includes(name)) return own(state.decision.outputs, name);
    if (value === undefined) return state.readings.get(name)?.value;
    return own(state.decision.own_params, name) ?? heldOr(address, value);
  };
  const groups = grouped(variables.filter(({ point }) => point).map(({ name }) => name));
  return groups.flatMap(([name, coordinates], index) => {
    const names = coordinates.map(({ name }) => name);
    if (coordinates[0].field_of) return itemPoints(coordinates[0].field_of, name, names, index);
    const move = inputs.includes(names[0]) && ((to) => moveInputs(zipped(names, to)));
    const at = coordinates.map(valueOf);
    return [{ name, index, at, move, hasLabel: true, isItem: false, isFaint: false }];
  });
}

/** One input of each of a list's items. Of many items, only those that were weighed are named. */
function itemPoints(list, field, names, index) {
  const { inputs } = state.brain.cards.find((card) => card.list && card.name === list).list;
  const { items } = state.decision.lists.find(({ name }) => name === list);
  if (!inputs.includes(names[0])) return [];
  const isOnlyPoint = grouped(inputs).filter(([, numbers]) => numbers.length > 1).length === 1;
  return items.map((item) => ({
    name: `${list} ${item.id}` + (isOnlyPoint ? "" : field.slice(list.length).replace(".", " ")),
    index,
    at: names.map((name) => itemValue(item, name)),
    move: item.is_given && ((to) => setItem(list, item.id, zipped(names, to))),
    hasLabel: items.length <= MOST_NAMED_ITEMS || item.is_weighed,
    isItem: true,
    isFaint: !item.is_given,
  }));
}

const zipped = (names, values) => values.map((value, k) => [names[k], value]);

/** It holds still for as long as the points are inside it and do not huddle in one corner. */
function viewOf(points) {
  const spans = [0, 1].map((k) =>
    [Math.min, Math.max].map((f) => f(...points.map((p) => p.at[k]))),
  );
  const middle = spans.map(([low, high]) => (low + high) / 2);
  const aspects = [WIDTH / HEIGHT, 1];
  const reachFrom = (centre) =>
    Math.max(...spans.flatMap((span, k) => span.map((v) => Math.abs(v - centre[k]) / aspects[k])));
  const reach = Math.max(LEAST_REACH, 1.5 * reachFrom(middle));
  const fits = view && reachFrom(view.middle) <= view.reach && view.reach < 4 * reach;
  if (!fits && !(view && document.querySelector(".map :active"))) view = { middle, reach };
  return view.middle.map((centre, k) => [-1, 1].map((s) => centre + s * view.reach * aspects[k]));
}

export function pointsCard(part) {
  const points = knownPoints().filter(({ at }) => at.slice(0, 2).every(Number.isFinite));
  if (!points.length) return null;
  const [across, up] = viewOf(points);
  const [x, y] = [scale(across[0], across[1], 0, WIDTH), scale(up[0], up[1], HEIGHT, 0)];
  const step = stepFor(up[1] - up[0]);
  const move = (point, to) => point.move(to.map((value) => snapped(value, step)));

  const grid = [
    ticks(across[0], across[1], 4).map((tick) => [
      h("path.faint", { d: `M${x(tick)},0V${HEIGHT}` }),
      x(tick) < WIDTH - 7 * String(tick).length &&
        h("text", { x: x(tick) + 2, y: HEIGHT - 3 }, tick),
    ]),
    ticks(up[0], up[1], 4).map((tick) => [
      h("path.faint", { d: `M0,${y(tick)}H${WIDTH}` }),
      y(tick) > LINE && y(tick) < HEIGHT - LINE && h("text", { x: 2, y: y(tick) - 2 }, tick),
    ]),
  ];
  const spots = spread(points, x, y);
  const dot = (point) => {
    const { name, at, index, isFaint } = point;
    const text = `${name} ${pointText(at.map((value) => shown(value)))}`;
    const props = { ...spots.get(point), "--colour": termColour(index), "aria-label": text };
    const ring = { ...props, r: isFaint ? 5 : 8, role: "img", class: { faint: isFaint } };
    if (!point.move) return h("circle.spot", ring, h("title", {}, text));
    const drag = (to) =>
      move(point, [x.invert(clamp(to.x, 1, WIDTH - 1)), y.invert(clamp(to.y, 1, HEIGHT - 1))]);
    const moving = {
      role: "button",
      tabindex: 0,
      onpointerdown: dragging(drag, { fromPress: false }),
      onkeydown: arrowKeys((right, up) => move(point, [at[0] + right * step, at[1] + up * step])),
    };
    return h(
      "circle.spot.input",
      { ...props, ...moving, key: name, r: point.hasLabel ? 5 : 2.5 },
      h("title", {}, text),
    );
  };
  const movable = points.filter(({ move }) => move);
  const rings = points.filter(({ move }) => !move);
  return card(
    part,
    { detail: movable.length > 0 && "drag an input" },
    h(
      "svg.map",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Map of points" },
      h("g.axis", {}, grid),
      h(
        "g",
        {},
        points.map((point) => {
          const { cx, cy } = spots.get(point);
          return h("path.leader", { d: `M${x(point.at[0])},${y(point.at[1])}L${cx},${cy}` });
        }),
      ),
      h("g", {}, movable.filter(({ isItem }) => isItem).map(dot)),
      h(
        "g",
        {},
        labels(
          points.filter(({ hasLabel }) => hasLabel),
          spots,
        ),
      ),
      h("g", {}, rings.map(dot)),
      h("g", {}, movable.filter(({ isItem }) => !isItem).map(dot)),
    ),
  );
}

/** Where each is drawn. An input that would lie under another stands aside, so it can be picked. */
function spread(points, x, y) {
  const spots = new Map();
  const taken = [];
  for (const point of points) {
    const around = (turn) => {
      const reach = turn && APART * (1 + Math.ceil(turn / 6) / 2);
      return {
        cx: x(point.at[0]) + reach * Math.cos(turn),
        cy: y(point.at[1]) + reach * Math.sin(turn),
      };
    };
    const isFree = ({ cx, cy }) => taken.every((o) => Math.hypot(o.cx - cx, o.cy - cy) >= APART);
    let turn = 0;
    const standsAside = point.move && point.hasLabel;
    while (standsAside && !isFree(around(turn))) turn++;
    spots.set(point, around(turn));
    if (standsAside) taken.push(around(turn));
  }
  return spots;
}

/** Each stands beside its point, or as near as leaves the points and the other labels clear. */
function labels(points, spots) {
  const taken = points
    .map((point) => spots.get(point))
    .map(({ cx, cy }) => ({ left: cx - 8, top: cy + 4, width: 16 }));
  const isFree = ({ left, top, width }) =>
    left > 0 &&
    left + width < WIDTH &&
    top >= LINE &&
    top < HEIGHT &&
    taken.every(
      (other) =>
        Math.abs(other.top - top) >= LINE - 1 ||
        left >= other.left + other.width ||
        other.left >= left + width,
    );
  return points.map((point) => {
    const [{ name, index }, { cx, cy }] = [point, spots.get(point)];
    const width = 7 * name.length;
    const places = sequence(2 * points.length).flatMap((k) => {
      const top = cy + 4 + Math.ceil(k / 2) * (k % 2 ? LINE : -LINE);
      return [cx + 11, cx - 11 - width].map((left) => ({ left, top, width }));
    });
    const place = places.find(isFree) ?? places[0];
    taken.push(place);
    const props = { x: place.left, y: place.top, "--colour": termColour(index) };
    return h("text.label", props, name);
  });
}
