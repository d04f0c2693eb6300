// The middle pane: a card for each part of the brain, in the order that they run.

import { h } from "../lib/dom.js";
import { state } from "../state.js";
import { chunkCard } from "./chunk.js";
import { contestCard } from "./contest.js";
import { networkCard } from "./network.js";
import { rulesCard } from "./rules.js";
import { shapeCard } from "./shape.js";
import { statesCard } from "./states.js";
import { surfaceCard } from "./surface.js";
import { tableCard } from "./table.js";

export function cards() {
  // Chunks and networks need not have names of their own, so their records are taken in turn.
  const [searches, activities] = ["chunk", "network"].map((kind) =>
    state.frame.steps.filter((step) => step.kind === kind),
  );
  const makers = {
    rules: rulesCard,
    table: tableCard,
    shape: shapeCard,
    states: statesCard,
    contest: contestCard,
    chunk: (part) => chunkCard(part, searches.splice(0, part.size)),
    network: (part) => networkCard(part, activities.shift()),
  };
  return h(
    "div.cards",
    {},
    state.sheet.cards.map((part) => makers[part.kind](part)),
    surfaceCard(),
  );
}
