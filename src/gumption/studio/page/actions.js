// What the user can do, as more than one part of the page offers it.

import { heldOr, send } from "./server.js";
import { change, readingOf, state, ui } from "./state.js";

const FRAME_MILLISECONDS = 40;
const LONGEST_CATCH_UP = 0.25; // seconds

export function moveInputs(pairs) {
  const holds = pairs.map(([name, value]) => [["input", name], value]);
  const topic = `move ${pairs.map(([name]) => name)}`;
  send("move", { inputs: Object.fromEntries(pairs) }, { topic, holds });
}

export const inputValue = (name) => heldOr(["input", name], readingOf(name)?.value);

/** `changes` are [address, value] pairs. */
export function edit(changes, gesture = null) {
  send("edit", { changes, gesture }, { topic: gesture, holds: changes });
}

export function scrub(step) {
  change({ isPlaying: false });
  send("scrub", { step }, { topic: "scrub", holds: [["cursor", step]] });
}

export const shownStep = () => heldOr("cursor", state.frame.step) ?? state.frame.step;

export function stepBy(count) {
  const step = shownStep() ?? 0;
  const isAtEnd = step >= state.tracks.end - 1;
  if (count > 0 && isAtEnd && !state.status.game) {
    change({ isPlaying: false });
    send("advance", { dt: ui.dt, count });
  } else {
    scrub(Math.max(0, Math.min(step + count, state.tracks.end - 1)));
  }
}

export const isRunning = () => (state.status.game ? state.status.cursor === null : ui.isPlaying);

export function togglePlay() {
  if (state.status.game) return scrub(isRunning() ? state.frame.step : null);
  change({ isPlaying: !ui.isPlaying && Symbol("run") });
  if (ui.isPlaying) play(ui.isPlaying);
}

/** Step the sandbox in real time, until this run is paused or another takes its place. */
async function play(run) {
  let last = performance.now();
  let owed = 0;
  while (ui.isPlaying === run && state.isConnected && !state.isClosed) {
    const now = performance.now();
    owed += Math.min((now - last) / 1000, LONGEST_CATCH_UP);
    last = now;
    const count = Math.floor(owed / ui.dt);
    owed -= count * ui.dt;
    if (count) await send("advance", { dt: ui.dt, count });
    await new Promise((wake) => setTimeout(wake, FRAME_MILLISECONDS));
  }
  if (ui.isPlaying === run) change({ isPlaying: false });
}

export function save() {
  const { isEdited, savesACopy } = state.status.file;
  if (isEdited || savesACopy) send("save");
}
