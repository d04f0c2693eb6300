// The middle pane: a card for each part of the brain, in the order that they run.

import { h } from "../lib/dom.js";
import { state } from "../state.js";
import { networkCard } from "./network.js";
import { shapeCard } from "./shape.js";
import { statesCard } from "./states.js";
import { surfaceCard } from "./surface.js";
import { tableCard } from "./table.js";
import { traceCard } from "./trace.js";

const VIEWS = { table: tableCard, shape: shapeCard, states: statesCard, network: networkCard };

export function cards() {
  const draw = (part) => (VIEWS[part.view] ?? traceCard)(part, state.frame.trace[part.node]);
  return h("div.cards", {}, state.sheet.cards.map(draw), surfaceCard());
}
