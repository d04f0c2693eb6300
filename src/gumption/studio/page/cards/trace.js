// Any statement, drawn from its node of the trace: what fired, how strongly, and why the rest did not.

import { heat } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { card, meter, showLine, swatch } from "../parts/controls.js";

const MARKS = { fired: "✓", failed: "✕", skipped: "·", running: "▶" };
const MOST_FUZZY_RULES = 12;
const LONGEST_NARROW_LINE = 80; // characters

export function firingText({ count }, { children, remark }) {
  return remark || `${children.filter(({ degree }) => degree > 0).length} of ${count} firing`;
}

export function traceCard(part, node) {
  const isLong = part.count > MOST_FUZZY_RULES;
  const strongest = () =>
    node.children.filter(({ degree }) => degree).sort((a, b) => b.degree - a.degree);
  const children = isLong ? strongest().slice(0, MOST_FUZZY_RULES) : node.children;
  const isWide = node.children.some(({ isFuzzy, label }) => isFuzzy && label.length > LONGEST_NARROW_LINE);
  if (part.count == null) return card(part, { isWide }, remark(node), rows(children));
  const detail = firingText(part, node) + (isLong ? ", strongest first" : "");
  return card(part, { detail, isWide }, rows(children));
}

const remark = (node) => node.remark && h("p.context", {}, node.remark);

function rows(nodes) {
  const best = Math.max(1, ...nodes.map(({ degree }) => degree).filter(Number.isFinite));
  return nodes.map((node) => {
    if (node.isStatement) return nested(node);
    const row = !node.isFuzzy ? crisp(node) : node.isLine ? fuzzy(node) : scored(node, best);
    return [row, node.children.length > 0 && h("div.nested", {}, rows(node.children))];
  });
}

function nested(node) {
  const title = h("h3", { class: { idle: node.status !== "fired" } }, node.label || node.kind);
  return h("div.nested", {}, title, remark(node), rows(node.children));
}

function crisp({ status, label, reason, remark, line }) {
  return h(
    `button.attempt.${status}`,
    { onclick: () => line && showLine(line) },
    h("span.mark", { role: "img", "aria-label": status }, MARKS[status]),
    h(
      "span",
      {},
      h("code", {}, label),
      remark && h("span.note", {}, ` ${remark}`),
      reason && h("span.reason", {}, reason),
    ),
  );
}

function fuzzy({ label, degree, line }) {
  const props = {
    class: { idle: !degree },
    "--heat": heat(degree),
    onclick: () => line && showLine(line),
  };
  return h("button.rule", props, h("code", {}, label), meter(degree));
}

function scored({ label, degree, status, index }, best) {
  const isChosen = status === "fired";
  const mark = isChosen && h("span", { role: "img", "aria-label": "chosen" }, " ✓");
  return h(
    "div.score",
    { class: { chosen: isChosen } },
    h("span", {}, swatch(index), label, mark),
    meter(degree, degree / best || 0),
  );
}
