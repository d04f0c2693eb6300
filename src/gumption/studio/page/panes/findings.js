// What `gumption check` has to say about the brain as it now stands.

import { moveInputs } from "../actions.js";
import { h } from "../lib/dom.js";
import { sentence } from "../lib/numbers.js";
import { lineLink } from "../parts/controls.js";
import { state } from "../state.js";

const MOST_SHOWN = 100;

export function findings() {
  if (state.brain.is_past) return null;
  const all = state.findings;
  const hidden = all?.length - MOST_SHOWN;
  const note = !all
    ? "Checking…"
    : !all.length
      ? "Nothing to report."
      : hidden > 0 && `And ${hidden} more.`;
  return h(
    "section.findings",
    { "aria-label": "Findings" },
    h("h2.caption", {}, "Findings", all?.length > 0 && h("span.tag", {}, all.length)),
    h("ul", {}, all?.slice(0, MOST_SHOWN).map(finding), note && h("li.note", {}, note)),
  );
}

/** @param {messages.Finding} finding */
function finding({ message, line, example }) {
  const tryIt =
    example && h("button.line", { onclick: () => moveInputs(Object.entries(example)) }, "try it");
  return h("li", {}, h("p", {}, sentence(message)), h("span.links", {}, lineLink(line), tryIt));
}
