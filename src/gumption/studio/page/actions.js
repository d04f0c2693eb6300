// What the user can do, as more than one part of the page offers it.

import { heldOr, send } from "./server.js";
import { own, state } from "./state.js";

export function moveInputs(pairs) {
  const holds = pairs.map(([name, value]) => [["input", name], value]);
  const topic = `move ${pairs.map(([name]) => name)}`;
  send("move", { inputs: Object.fromEntries(pairs) }, { topic, holds });
}

export const inputValue = (name) => heldOr(["input", name], state.readings.get(name)?.value);

/** `pairs` are the full names of some of an item's inputs, with their values. */
export function setItem(list, id, pairs) {
  const holds = pairs.map(([name, value]) => [["item", name, id], value]);
  const topic = `item ${id} ${pairs.map(([name]) => name)}`;
  send("set_item", { list, id, fields: Object.fromEntries(pairs) }, { topic, holds });
}

/** @param {messages.Item} item */
export const itemValue = ({ id, fields }, name) => heldOr(["item", name, id], own(fields, name));

/**
 * A function that edits the brain as it is drawn now, whatever the file has become by its call.
 * Its `changes` are [address, value] pairs.
 */
export function editor() {
  const { document, revision } = state.brain;
  return (changes, gesture = null) =>
    send("edit", { changes, gesture, document, revision }, { topic: gesture, holds: changes });
}

export function scrub(step) {
  send("scrub", { step }, { topic: "scrub", holds: [["cursor", step]] });
}

export const shownStep = () => heldOr("cursor", state.decision.step) ?? state.decision.step;

export const stepBy = (count) => send("step", { count });

export const isRunning = () =>
  heldOr("isRunning", state.status.sandbox?.is_playing ?? state.status.cursor === null);

export function togglePlay() {
  const wasRunning = isRunning();
  const holds = [["isRunning", !wasRunning]];
  if (state.status.sandbox) send("play", { is_playing: !wasRunning }, { holds });
  else send("scrub", { step: wasRunning ? state.decision.step : null }, { holds });
}

/** A box commits its number when it loses the focus. */
function finishTyping() {
  const box = document.activeElement;
  if (!(box instanceof HTMLElement && box.matches(".numeric"))) return;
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
