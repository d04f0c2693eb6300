// What the user can do, as more than one part of the page offers it.

import { heldOr, send } from "./server.js";
import { readingOf, state } from "./state.js";

export function moveInputs(pairs) {
  const holds = pairs.map(([name, value]) => [["input", name], value]);
  const topic = `move ${pairs.map(([name]) => name)}`;
  send("move", { inputs: Object.fromEntries(pairs) }, { topic, holds });
}

export const inputValue = (name) => heldOr(["input", name], readingOf(name)?.value);

/** `changes` are [address, value] pairs. */
export function edit(changes, gesture = null) {
  send(
    "edit",
    { changes, gesture, document: state.sheet.document },
    { topic: gesture, holds: changes },
  );
}

export function scrub(step) {
  send("scrub", { step }, { topic: "scrub", holds: [["cursor", step]] });
}

export const shownStep = () => heldOr("cursor", state.frame.step) ?? state.frame.step;

export const stepBy = (count) => send("step", { count });

export const isRunning = () =>
  heldOr("isRunning", state.status.sandbox?.isPlaying ?? state.status.cursor === null);

export function togglePlay() {
  const wasRunning = isRunning();
  const holds = [["isRunning", !wasRunning]];
  if (state.status.sandbox) send("play", { is_playing: !wasRunning }, { holds });
  else send("scrub", { step: wasRunning ? state.frame.step : null }, { holds });
}

/** A box commits its number when it loses the focus. */
function finishTyping() {
  const box = document.activeElement;
  if (box?.type !== "number") return;
  box.blur();
  if (document.activeElement === document.body) box.focus();
}

export function save() {
  finishTyping();
  send("save", {}, { unless: "Nothing was saved." });
}

export function push() {
  finishTyping();
  send("push", {}, { unless: "Nothing was pushed." });
}
