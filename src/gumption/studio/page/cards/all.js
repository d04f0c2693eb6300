// The middle pane: a card for each part of the brain, in the order that they run.

import { h } from "../lib/dom.js";
import { passesSearch, state, ui } from "../state.js";
import { networkCard } from "./network.js";
import { pointsCard } from "./points.js";
import { shapeCard } from "./shape.js";
import { statesCard } from "./states.js";
import { surfaceCard } from "./surface.js";
import { tableCard } from "./table.js";
import { traceCard } from "./trace.js";

const VIEWS = {
  table: tableCard,
  shape: shapeCard,
  states: statesCard,
  network: networkCard,
  points: pointsCard,
  surface: surfaceCard,
};

/** Each has a `key` that holds while other cards come and go. */
export function cardParts() {
  const extras = ["points", "surface"].map((view) => ({ view, kind: view, name: "" }));
  const seen = new Map();
  return (state.sheet.keyedCards ??= [...state.sheet.cards, ...extras].map((part) => {
    const name = `${part.kind ?? part.view} ${part.name}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return { ...part, key: `${name} ${seen.get(name)}` };
  }));
}

/** A node's label may be only a name, so its line of the source counts too. */
function textsIn(node) {
  const lines = (state.sheet.lines ??= state.sheet.text.split("\n"));
  return node ? [node.label, lines[node.line - 1], ...node.children.flatMap(textsIn)] : [];
}

function isWanted(part, node) {
  if (!ui.search.trim()) return true;
  const terms = state.sheet.named.get(part.name)?.terms ?? [];
  const texts = [...terms, ...(part.rules ?? [])].map(({ name, text }) => name ?? text);
  return passesSearch(`${part.kind ?? ""} ${part.name}`, ...textsIn(node), ...texts);
}

export function cards() {
  const drawn = cardParts().map((part) => {
    const node = state.frame.trace[part.node];
    return isWanted(part, node) && (VIEWS[part.view] ?? traceCard)(part, node);
  });
  const isEmpty = ui.search.trim() && !drawn.some(Boolean);
  return [h("div.cards", {}, drawn), isEmpty && h("p.note", {}, "No card matches the search.")];
}
