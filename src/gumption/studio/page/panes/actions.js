// What the brain has asked the game to do. With no game, the user answers.

import { h } from "../lib/dom.js";
import { send } from "../server.js";
import { isCurrent, passesSearch, state } from "../state.js";

export function actions() {
  const all = state.decision.actions.filter(({ name }) => passesSearch(name));
  const title = h("h2.caption", {}, "Actions");
  return all.length > 0 && h("section", { "aria-label": "Actions" }, title, all.map(action));
}

/** @param {messages.Action} action */
function action({ name, is_running, is_started, is_cancelled, arguments: given }) {
  const words = [is_cancelled && "cancelled", is_started ? "started" : is_running && "running"];
  const status = words.filter(Boolean).join(", ") || "idle";
  const answer = (label, ok) => {
    const onclick = () => send("finish", { name, ok });
    const props = {
      onclick,
      disabled: !is_running || !isCurrent(),
      "aria-label": `${label} ${name}`,
    };
    return h("button.plain", props, label);
  };
  return h(
    "div.control.slim",
    { key: name },
    h("div.row", {}, h("h3", {}, name), h("span.tag", { class: { live: is_running } }, status)),
    h("p.comment", {}, given),
    state.status.sandbox && h("div.row", {}, answer("Finish", true), answer("Fail", false)),
  );
}
