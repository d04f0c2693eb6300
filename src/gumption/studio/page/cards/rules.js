// A block of fuzzy rules, each with its strength. A long one shows only its strongest.

import { heat } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { card, meter, showLine } from "../parts/controls.js";
import { state } from "../state.js";

const MOST_LISTED = 12;
const LONGEST_NARROW_RULE = 80; // characters

export const strengthOf = (rule) => state.frame.strengths.get(rule.key) ?? 0;

export function firingText({ rules, isEnabled }) {
  const count = rules.filter((rule) => strengthOf(rule) > 0).length;
  return isEnabled ? `${count} of ${rules.length} firing` : "disabled";
}

export function rulesCard(block) {
  const isLong = block.rules.length > MOST_LISTED;
  const strongest = () =>
    block.rules.filter(strengthOf).sort((a, b) => strengthOf(b) - strengthOf(a));
  const listed = isLong ? strongest().slice(0, MOST_LISTED) : block.rules;
  const rows = listed.map((rule) => {
    const strength = strengthOf(rule);
    const props = {
      class: { idle: !strength },
      "--heat": heat(strength),
      onclick: () => rule.line && showLine(rule.line),
    };
    return h("button.rule", props, h("code", {}, rule.text), meter(strength));
  });
  const isWide = block.rules.some(({ text }) => text.length > LONGEST_NARROW_RULE);
  const detail = firingText(block) + (isLong ? ", strongest first" : "");
  return card(
    { ...block, name: block.name === "rules" ? "" : block.name },
    { detail, isWide },
    rows,
  );
}
