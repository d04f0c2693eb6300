// A choice by the highest score, and what keeps an option that is no longer ahead.

import { h } from "../lib/dom.js";
import { card, meter, swatch } from "../parts/controls.js";
import { own, stepOf } from "../state.js";

const KEPT_BY = { hold: "held for its minimum time", margin: "no rival leads by the margin" };

export function contestCard(part) {
  const { scores, chosen, kept_by: keptBy } = stepOf("contest", part.name);
  const best = Math.max(1, ...Object.values(scores).filter((score) => typeof score === "number"));
  const rows = part.options.map((option, k) => {
    const score = own(scores, option);
    const label = h(
      "span",
      {},
      swatch(k),
      option,
      option === chosen && h("span", { role: "img", "aria-label": "chosen" }, " ✓"),
    );
    return h(
      "div.score",
      { class: { chosen: option === chosen } },
      label,
      meter(score, score / best || 0),
    );
  });
  return card({ ...part, kind: "highest" }, { detail: KEPT_BY[keptBy] }, rows);
}
