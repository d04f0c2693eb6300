// The bottom bar: play, pause and step, and the tracks of trees, outputs and states through the recent steps.

import { isRunning, scrub, shownStep, stepBy, togglePlay } from "../actions.js";
import { h } from "../lib/dom.js";
import { clamp, scale } from "../lib/numbers.js";
import { arrowKeys, dragging } from "../lib/pointer.js";
import { iconButton, menu, numberBox } from "../parts/controls.js";
import { choiceTrack, differenceTrack, numberTrack, percent, ROW, WIDTH } from "../parts/tracks.js";
import { heldOr, send } from "../server.js";
import { isCurrent, state } from "../state.js";

const AROUND_TRACKS = 380; // pixels, roughly
const FEWEST_STEPS = 120; // that the width stands for
const STEP_SIZES = new Map([
  ["1/60 s", 1 / 60],
  ["1/30 s", 1 / 30],
  ["0.1 s", 0.1],
  ["1 s", 1],
]);

export function timeline() {
  if (!state.brain.remembers && state.status.sandbox && !state.status.trial) return null;
  const names = state.timeline.tracks.map(({ name }) => h("span", {}, name));
  if (state.timeline.differences.length) names.push(h("span", {}, "edit differs"));
  return h(
    "footer.timeline",
    {},
    transport(),
    h("div.lanes", {}, h("div.track-names", {}, names), picture(state.timeline)),
  );
}

function transport() {
  const { sandbox, recording } = state.status;
  const { step, seconds } = state.decision;
  const running = isCurrent() && isRunning();
  const disabled = !isCurrent() || (!sandbox && step === null);
  const time = (seconds ?? 0).toFixed(2);
  const goTo = (number) => scrub(Math.max(1, Math.round(number)));
  const counter =
    recording && !running
      ? ["step ", numberBox("Go to step", shownStep(), goTo)]
      : [`step ${(step ?? 0).toLocaleString("en")}`];
  const playing = running ? "Pause" : sandbox ? "Play" : "Go live";
  return h(
    "div.transport",
    {},
    h(
      "div.row",
      {},
      iconButton("back", "Step back", () => stepBy(-1), { disabled: disabled || !step }),
      iconButton(running ? "pause" : "play", playing, togglePlay, {
        disabled,
        class: { primary: true },
      }),
      iconButton("forward", "Step", () => stepBy(1), { disabled }),
      sandbox && iconButton("reset", "Start again", () => send("reset"), { disabled }),
      sandbox ? stepSizes(sandbox) : liveness(),
    ),
    h("span.clock", {}, (sandbox || step !== null) && [...counter, ` · ${time} s`]),
    h("span.what-if", {}, whatIf()),
  );
}

function stepSizes({ dt }) {
  const sizes = [...STEP_SIZES.keys()];
  const size = sizes.find((name) => STEP_SIZES.get(name) === dt);
  const choose = (name) => send("set_dt", { dt: STEP_SIZES.get(name) }, { holds: [["dt", name]] });
  return menu("Length of a step", sizes, heldOr("dt", size), choose);
}

function liveness() {
  const { cursor, is_stepping, game } = state.status;
  /** @type {[boolean, string][]} */
  const words = [
    [state.is_closed, "ended"],
    [!state.isConnected, "no answer"],
    [cursor !== null, "paused"],
    [game && !game.is_present, "left"],
    [state.decision.step === null, "no step yet"],
    [!is_stepping, "not stepping"],
    [true, "live"],
  ];
  const [, word] = words.find(([holds]) => holds);
  return h("span.tag", { class: { live: word === "live" } }, word);
}

/** Says so whenever the decision on show is not the one that was made. */
function whatIf() {
  const { moved, is_retaken, shows_game } = state.decision;
  const link = (text, onclick) => h("button.line", { onclick }, text);
  const retake = (is_retaken) => () => send("retake", { is_retaken });
  if (moved.length) return ["With moved inputs: ", link("show as it was", () => send("unmove"))];
  if (shows_game) return is_retaken && ["The game lacks this edit: ", link("try it", retake(true))];
  return is_retaken && ["With the edits: ", link("show as it was", retake(false))];
}

/** @param {messages.Timeline} timeline */
function picture({ tracks, end, count, stride, values, differences, marks }) {
  const start = end - count * stride;
  const x = scale(start, start + Math.max(count * stride, FEWEST_STEPS), 0, WIDTH);
  const step = shownStep() ?? 0;
  const pixels = innerWidth - AROUND_TRACKS;
  const drawn = tracks.map((track, k) => {
    const draw = track.kind === "number" ? numberTrack : choiceTrack;
    return draw(values[k] ?? [], (index) => x(start + index * stride), track, pixels);
  });
  if (differences.length) drawn.push(differenceTrack(differences, x, stride));
  const height = ROW * (Math.max(drawn.length, 1) + (marks.length ? 1 : 0));
  const rows = drawn.map((track, k) =>
    h("svg", { y: k * ROW }, h("rect.lane", { width: "100%", y: 1, height: ROW - 2 }), track),
  );
  const lines = marks.map(([number, text], k) => {
    const at = percent(x(number));
    const room = ((x(number) - (k ? x(marks[k - 1][0]) : 0)) * pixels) / WIDTH;
    return h(
      "g.mark",
      {},
      h("title", {}, text),
      h("line", { x1: at, x2: at, y2: height }),
      room > 90 && h("text", { x: at, dx: -4, y: height - 3 }, `${text} →`),
    );
  });
  const playhead = percent(clamp(x(step + 0.5), 1, WIDTH - 1));
  const seek = (point) => {
    const across = (point.x / document.querySelector(".tracks").clientWidth) * WIDTH;
    if (count) scrub(clamp(Math.floor(x.invert(across)), start, end - 1));
  };
  return h(
    "svg.tracks",
    {
      height,
      role: "slider",
      tabindex: 0,
      "aria-label": "Timeline",
      "aria-valuemin": start,
      "aria-valuemax": Math.max(start, end - 1),
      "aria-valuenow": step,
      onpointerdown: dragging(seek),
      onkeydown: arrowKeys((right, up) => stepBy(right + up)),
    },
    rows,
    lines,
    h("line.playhead", { x1: playhead, x2: playhead, y1: -3, y2: height + 3 }),
  );
}
