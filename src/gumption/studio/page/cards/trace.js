// Any statement, drawn from its node of the trace: what fired or is running, how strongly, and why
// the rest did not.

import { heat } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { shown } from "../lib/numbers.js";
import { card, foldButton, isShut, meter, showLine, swatch } from "../parts/controls.js";
import { cached, isFound, state } from "../state.js";

const MARKS = { fired: "✓", failed: "✕", skipped: "·", running: "▶" };
const MOST_FUZZY_RULES = 12;
const LONGEST_NARROW_LINE = 80; // characters
const MOST_NODES_UNFOLDED = 60; // in a larger tree, only the running path starts unfolded

const below = (node) => node.children.flatMap((child) => [child, ...below(child)]);

const linesOf = cached(({ text }) => text.split("\n"));

/** What a search looks at. A label may be only a name, so its line of the source counts too. */
export const textsOf = ({ label, line }) => [label, linesOf(state.brain)[line - 1]];

export function firingText(count, { children, remark }) {
  if (children.some(({ degree }) => degree === null)) return remark || "not known";
  return remark || `${children.filter(({ degree }) => degree > 0).length} of ${count} firing`;
}

/** @type {(part: import("./all.js").Card, node: messages.Node) => any} */
export function traceCard(part, node) {
  if (part.count == null) {
    const chosen = node.children.find(({ kind, status }) => kind === "item" && status === "fired");
    const detail = chosen?.label ?? (typeof node.value === "string" && node.value);
    const isLarge = part.kind === "tree" && below(node).length > MOST_NODES_UNFOLDED;
    const body = h(`div.${part.kind}`, {}, rows(node.children, part.key, isLarge));
    return card(part, { detail, isWide: part.kind === "tree" }, remark(node), body);
  }
  const isLong = part.count > MOST_FUZZY_RULES;
  const strongest = () =>
    node.children.filter(({ degree }) => degree).sort((a, b) => +b.degree - +a.degree);
  const children = isLong ? strongest().slice(0, MOST_FUZZY_RULES) : node.children;
  const isWide = node.children.some(({ label }) => label.length > LONGEST_NARROW_LINE);
  const detail = firingText(part.count, node) + (isLong ? ", strongest first" : "");
  return card(part, { detail, isWide }, rows(children, part.key));
}

const remark = ({ remark, reason }) => [remark, reason].map((t) => t && h("p.context", {}, t));

/**
 * A node's fold is known by the labels that lead to it.
 * @param {messages.Node[]} nodes
 */
export function rows(nodes, parentKey, isLarge = false) {
  const best = Math.max(1, ...nodes.map(({ degree }) => +degree).filter(Number.isFinite));
  const seen = new Map();
  return nodes.map((node) => {
    seen.set(node.label, (seen.get(node.label) ?? 0) + 1);
    const key = `${parentKey} / ${node.label} ${seen.get(node.label)}`;
    if (node.kind === "item") return weighed(node);
    if (node.is_statement || node.kind === "outcome") return nested(node, key);
    if (node.is_fuzzy) return node.is_line ? fuzzy(node) : scored(node, best);
    return node.children.length ? branch(node, key, isLarge) : crisp(node);
  });
}

function nested(node, key) {
  const shut = isShut(key);
  const value = node.value === null ? "" : ` = ${shown(node.value)}`;
  const name = foldButton(key, shut, {}, (node.label || node.kind) + value);
  const title = h("h3", { class: { idle: node.status !== "fired" } }, name);
  return h("div.nested", {}, title, !shut && [remark(node), rows(node.children, key)]);
}

/** When it is folded, it still says what runs inside it, or what made it fail. */
function branch(node, key, isLarge) {
  const shut = isShut(key, isLarge && node.status !== "running" && !node.edit_runs);
  const cause =
    shut && below(node).findLast((n) => n.status === node.status && n.status !== "skipped");
  const reason = node.reason ?? (cause && cause.reason);
  const note = cause && !reason && node.status !== "fired" && `… ${cause.label} ${cause.remark}`;
  return h(
    "div.branch",
    { class: { running: node.status === "running", shut } },
    foldButton(key, shut, { "aria-label": `Fold ${node.label}` }),
    crisp({ ...node, reason, remark: [node.remark, note].filter(Boolean).join(" ") }, !shut),
    !shut && h("div.children", {}, rows(node.children, key, isLarge)),
  );
}

/** @param {messages.Node} node */
function crisp(node, isParent = false) {
  const { status, label, reason, remark, line, edit_runs } = node;
  const interrupted = node.interrupted !== undefined;
  const props = {
    class: { parent: isParent, found: isFound(...textsOf(node)), interrupted },
    "data-line": line,
    onclick: () => line && showLine(line),
  };
  const ago = node.interrupted ? ` ${node.interrupted.toFixed(1)} s ago` : "";
  const [mark, word] =
    interrupted && status === "skipped" ? ["■", "interrupted"] : [MARKS[status], status];
  return h(
    `button.attempt.${status}`,
    props,
    h("span.mark", { role: "img", "aria-label": word }, edit_runs ? "▷" : mark),
    h(
      "span",
      {},
      h("code", {}, label),
      remark && h("span.note", {}, ` ${remark}`),
      interrupted && !isParent && h("span.aside", {}, `interrupted${ago}`),
      edit_runs !== undefined &&
        h("span.aside", {}, edit_runs ? "this edit would run it" : "this edit would not"),
      reason && h("span.reason", {}, reason),
    ),
  );
}

/** An item that a pick or a claim weighed, with its score and why it lost. */
function weighed(/** @type {messages.Node} */ node) {
  return crisp({
    ...node,
    status: node.status === "failed" && !node.reason ? "skipped" : node.status,
  });
}

function fuzzy({ label, degree, line }) {
  const props = {
    class: { idle: !degree, found: isFound(label) },
    "data-line": line,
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
    { class: { chosen: isChosen, found: isFound(label) } },
    h("span", {}, swatch(index), label, mark),
    meter(degree, degree / best || 0),
  );
}
