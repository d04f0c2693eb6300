// The middle pane: a card for each part of the brain, in the order that they run.

import { h } from "../lib/dom.js";
import { cached, passesSearch, state, ui } from "../state.js";
import { listCard } from "./list.js";
import { networkCard } from "./network.js";
import { pointsCard } from "./points.js";
import { shapeCard } from "./shape.js";
import { statesCard } from "./states.js";
import { surfaceCard } from "./surface.js";
import { tableCard } from "./table.js";
import { teamCard } from "./team.js";
import { textsOf, traceCard } from "./trace.js";

/** @typedef {messages.Card & {key: string}} Card Its `key` holds while other cards come and go. */

const keyedCards = cached((/** @type {messages.Brain} */ { cards }) => {
  const [team, points, surface] = ["team", "points", "surface"].map((kind) => ({ kind, name: "" }));
  const hasLists = cards.some(({ list }) => list); // which are changed on the map, so it comes first
  const all = hasLists ? [points, team, ...cards, surface] : [team, ...cards, points, surface];
  const seen = new Map();
  return all.map((part) => {
    const name = `${part.kind} ${part.name}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { ...part, key: `${name} ${seen.get(name)}` };
  });
});

/** @returns {Card[]} */
export const cardParts = () => keyedCards(state.brain);

/** @type {(part: Card, node: messages.Node) => any} */
function drawCard(part, node) {
  if (part.table) return tableCard(part, node);
  if (part.list) return listCard(part);
  if (part.machine) return statesCard(part, node);
  if (part.network) return networkCard(part, node);
  const others = { shape: shapeCard, team: teamCard, points: pointsCard, surface: surfaceCard };
  return (others[part.kind] ?? traceCard)(part, node);
}

const textsIn = (node) => (node ? [...textsOf(node), ...node.children.flatMap(textsIn)] : []);

/** @param {Card} part */
function isWanted(part, node) {
  if (!ui.search.trim()) return true;
  const terms = state.named.get(part.name)?.terms.map(({ name }) => name) ?? [];
  const rules = part.table?.rules.map(({ text }) => text) ?? [];
  return passesSearch(`${part.kind} ${part.name}`, ...textsIn(node), ...terms, ...rules);
}

export function cards() {
  const drawn = cardParts().map((part) => {
    const node = state.decision.trace[part.node];
    return isWanted(part, node) && drawCard(part, node);
  });
  const isEmpty = ui.search.trim() && !drawn.some(Boolean);
  return [h("div.cards", {}, drawn), isEmpty && h("p.note", {}, "No card matches the search.")];
}
