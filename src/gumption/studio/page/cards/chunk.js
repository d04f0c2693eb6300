// A chunk and those inside it: the rule that won, and why each one above it lost.

import { h } from "../lib/dom.js";
import { degreeText } from "../lib/numbers.js";
import { card, showLine } from "../parts/controls.js";
import { lineOf } from "../state.js";

const MARKS = { fired: "✓", failed: "✕", skipped: "·" };

export function chunkCard(part, searches) {
  const groups = searches.map((search) =>
    h(
      "div.search",
      { "--depth": search.depth, class: { nested: search.depth > 0 } },
      search.depth > 0 && h("h3", { class: { idle: !search.searched } }, search.name || "chunk"),
      search.context &&
        h(
          "p.context",
          {},
          search.searched ? "because " : "not searched: it needs ",
          h("code", {}, search.context),
        ),
      search.rules.map(attempt),
    ),
  );
  return card(part, {}, groups);
}

function attempt(rule) {
  const { status, text, reason, degree } = rule;
  const verdict = degree === 0 ? " is false" : ` is only ${degreeText(degree)}`;
  const onclick = () => lineOf(rule) && showLine(rule.line);
  return h(
    `button.attempt.${status}`,
    { onclick },
    h("span.mark", { role: "img", "aria-label": status }, MARKS[status]),
    h("span", {}, h("code", {}, text), reason && h("span.reason", {}, `‘${reason}’`, verdict)),
  );
}
