// Shortcuts that work anywhere on the page.

import { save, stepBy, togglePlay } from "./actions.js";
import { send } from "./server.js";
import { state } from "./state.js";

export function onKey(event) {
  const action = state.sheet && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}

function actionFor({ key, ctrlKey, metaKey, shiftKey, target }) {
  if (ctrlKey || metaKey) {
    const redo = () => send("redo");
    const push = state.status.game && (() => send("push"));
    return { z: shiftKey ? redo : () => send("undo"), y: redo, s: save, enter: push }[
      key.toLowerCase()
    ];
  }
  const hasTimeline = state.sheet.remembers || state.status.game;
  if (!hasTimeline || target.matches("select, input[type=number]")) return null;
  if (key === " ") return target.matches("button") ? null : togglePlay;
  return { ",": () => stepBy(-1), ".": () => stepBy(1) }[key];
}
