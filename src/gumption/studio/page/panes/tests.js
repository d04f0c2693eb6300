// The file's tests, which run again after each edit. A failure opens on the timeline.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/numbers.js";
import { lineLink } from "../parts/controls.js";
import { send } from "../server.js";
import { isCurrent, state } from "../state.js";

export function tests() {
  if (!state.brain.has_tests || state.brain.is_past) return null;
  const failed = state.tests?.filter(({ has_failed }) => has_failed) ?? [];
  const passed = state.tests?.filter(({ has_failed }) => !has_failed) ?? [];
  const summary = failed.length ? `${failed.length} failing` : `${passed.length} passing`;
  const tag = state.tests && h("span.tag", { class: { failing: failed.length } }, summary);
  return h(
    "section.findings.tests",
    { "aria-label": "Tests" },
    h("h2.caption", {}, "Tests", tag),
    h("ul", {}, state.tests ? [...failed, ...passed].map(testRow) : h("li.note", {}, "Running…")),
  );
}

/** @param {messages.Test} test */
function testRow(test) {
  const { title, line, note, has_failed, can_open, counter_example } = test;
  const index = state.tests.indexOf(test);
  const link = (text, onclick) => h("button.line", { onclick }, text);
  const word = has_failed ? "failed" : "passed";
  return h(
    `li.${word}`,
    {},
    h(
      "div",
      {},
      h("span.mark", { role: "img", "aria-label": word }, has_failed ? "✕" : "✓"),
      title,
      h("p.note", {}, note && sentence(note)),
      counter_example &&
        h("details", {}, h("summary", {}, "As a test"), h("pre", {}, counter_example)),
    ),
    h(
      "span.links",
      {},
      lineLink(line),
      can_open && isCurrent() && link("open", () => send("open_test", { index })),
    ),
  );
}
