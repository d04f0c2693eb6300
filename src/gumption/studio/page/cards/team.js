// The watched agent's team: who holds each place and item, and who last wrote each shared value.

import { h } from "../lib/dom.js";
import { shown } from "../lib/numbers.js";
import { card } from "../parts/controls.js";
import { send } from "../server.js";
import { state } from "../state.js";

export function teamCard(part) {
  const { team } = state.decision;
  if (!team) return null;
  const shared = team.shared.map(({ name, text, writer }) =>
    h(
      "div.reading",
      {},
      h("span", {}, `${name} = ${text}`),
      h("span.note", {}, writer === null ? "never written" : ["written by ", member(writer)]),
    ),
  );
  const detail = team.size > 1 ? `${team.size.toLocaleString("en")} members` : "alone";
  return card({ ...part, name: team.label }, { detail }, team.claimed.map(claimed), shared);
}

/** @param {messages.Claimed} claimed */
function claimed({ name, size, count, holders }) {
  const total = `${count.toLocaleString("en")}${size === null ? "" : ` of ${size}`} held`;
  const rows = holders.map(({ id, bid, item }) =>
    h(
      "div.reading",
      {},
      h("span", {}, member(id), item !== null && ` has ${name} ${item}`),
      h("span.note", {}, `bid ${shown(bid)}`),
    ),
  );
  return h(
    "div.claimed",
    {},
    h("div.reading", {}, h("h3", {}, name), h("span.note", {}, total)),
    rows,
    count > holders.length && h("p.note", {}, `And ${count - holders.length} more.`),
  );
}

function member(id) {
  if (id === state.decision.team.id) return "this agent";
  return h(
    "button.line",
    { onclick: () => send("watch", { id }), title: "Watch it" },
    `agent ${id}`,
  );
}
