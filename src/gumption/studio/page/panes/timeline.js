// The bottom bar: play, pause and step, and each output's track through the recent steps.

import { isRunning, scrub, shownStep, stepBy, togglePlay } from "../actions.js";
import { h } from "../lib/dom.js";
import { clamp, scale } from "../lib/numbers.js";
import { arrowKeys, dragging } from "../lib/pointer.js";
import { iconButton, menu } from "../parts/controls.js";
import { choiceTrack, numberTrack, percent, ROW, WIDTH } from "../parts/tracks.js";
import { send } from "../server.js";
import { change, state, ui } from "../state.js";

const MOST_TRACKS = 8;
const FEWEST_STEPS = 120; // that the width stands for
const STEP_SIZES = new Map([
  ["1/60 s", 1 / 60],
  ["1/30 s", 1 / 30],
  ["0.1 s", 0.1],
  ["1 s", 1],
]);

export function timeline() {
  if (!state.sheet.remembers && !state.status.game) return null;
  const names = state.sheet.outputs.slice(0, MOST_TRACKS);
  return h(
    "footer.timeline",
    {},
    transport(),
    h(
      "div.track-names",
      {},
      names.map((name) => h("span", { title: name }, name)),
    ),
    tracks(names),
  );
}

function transport() {
  const { game } = state.status;
  const { step, seconds } = state.frame;
  const running = isRunning();
  const size = [...STEP_SIZES.keys()].find((name) => STEP_SIZES.get(name) === ui.dt);
  const reset = () => (change({ isPlaying: false }), send("reset"));
  const time = `step ${(step ?? 0).toLocaleString("en")} · ${(seconds ?? 0).toFixed(2)} s`;
  const liveness = step === null ? "no step yet" : running ? "live" : "paused";
  return h(
    "div.transport",
    {},
    h(
      "div.row",
      {},
      iconButton("back", "Step back", () => stepBy(-1), { disabled: !step }),
      iconButton(
        running ? "pause" : "play",
        running ? "Pause" : game ? "Go live" : "Play",
        togglePlay,
        { class: { primary: true } },
      ),
      iconButton("forward", "Step", () => stepBy(1)),
      !game && iconButton("reset", "Start again", reset),
      game
        ? h("span.tag", { class: { live: liveness === "live" } }, liveness)
        : menu("Length of a step", [...STEP_SIZES.keys()], size, (name) =>
            change({ dt: STEP_SIZES.get(name) }),
          ),
    ),
    h("span.clock", {}, time),
  );
}

function tracks(names) {
  const { end, count, values } = state.tracks;
  const start = end - count;
  const x = scale(start, start + Math.max(count, FEWEST_STEPS), 0, WIDTH);
  const step = shownStep() ?? 0;
  const height = ROW * Math.max(names.length, 1);
  const rows = names.map((name, k) => {
    const variable = state.sheet.named.get(name);
    const draw = variable.kind === "number" ? numberTrack : choiceTrack;
    return h(
      "svg",
      { y: k * ROW },
      h("rect.lane", { width: "100%", y: 1, height: ROW - 2 }),
      draw(values[k] ?? [], (index) => x(start + index), variable),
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
    h("line.playhead", { x1: playhead, x2: playhead, y1: -3, y2: height + 3 }),
  );
}
