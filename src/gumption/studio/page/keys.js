// Shortcuts that work anywhere on the page.

import { push, save, stepBy, togglePlay } from "./actions.js";
import { find } from "./lib/dom.js";
import { send } from "./server.js";
import { state } from "./state.js";

export function onKey(event) {
  const action = state.brain && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function actionFor({ key, ctrlKey, metaKey, shiftKey, target }) {
  const isInText = target.matches(".numeric, .search");
  const search = () => find(".search").select();
  if (ctrlKey || metaKey) {
    const redo = () => send("redo");
    const history = isInText ? {} : { z: shiftKey ? redo : () => send("undo"), y: redo };
    return { ...history, s: save, k: search, enter: state.status.game && push }[key.toLowerCase()];
  }
  if (isInText || target.matches("select")) return null;
  if (key === "/") return search;
  if (!state.brain.remembers && state.status.sandbox) return null;
  if (key === " ") return target.matches("button") ? null : togglePlay;
  return { ",": () => stepBy(-1), ".": () => stepBy(1) }[key];
}
