// News that needs the user's attention: lasting in a banner, passing in a toast.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/numbers.js";
import { lineLink } from "../parts/controls.js";
import { send } from "../server.js";
import { isCurrent, state, ui } from "../state.js";

const say = (headline, detail) => h("p", {}, h("strong", {}, headline), " ", detail);
/** @type {<C extends keyof messages.Commands>(label: string, command: C, body?: messages.Commands[C]) => any} */
const offer = (label, command, body) =>
  h("button.plain", { onclick: () => send(command, body) }, label);

export function banner() {
  const news = isCurrent() ? [...fileNews(), ...stepNews()] : [ending()];
  const rows = news.filter(Boolean).map((content) => h("div.news", {}, content));
  return rows.length > 0 && h("div.banner", { role: "alert" }, rows);
}

function ending() {
  const { file, also_edited } = state.status;
  const headline = state.is_closed ? "The studio has closed." : "The studio is not answering.";
  if (!file.is_edited && !also_edited.length)
    return say(headline, "This is the last thing that it showed.");
  const fate = file.draft_error
    ? "Your unsaved edits could not be kept."
    : "Your edits are not saved. The studio will offer them when it next opens this brain.";
  const canDownload = file.is_edited && !state.brain.is_past;
  return [
    say(headline, fate),
    canDownload && h("button.plain", { onclick: download }, "Download the edited brain"),
  ];
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([state.brain.text]));
  link.download = `${state.brain.name}.brain`;
  link.click();
}

function fileNews() {
  const { name, mistake, is_edited, has_newer_file, offered, misfits, draft_error } =
    state.status.file;
  const copy = offer("Save mine as a copy", "save_copy");
  const cause = mistake && (mistake.line ? sentence(mistake.cause) : mistake.cause);
  return [
    mistake && [
      say(`${cause}.`, "The last good brain is still on show."),
      lineLink(mistake.line),
      is_edited && copy,
    ],
    !mistake &&
      has_newer_file && [
        say(`${name} was changed elsewhere,`, "and you have unsaved edits here."),
        offer("Apply my edits to the new file", "merge_file"),
        copy,
        offer("Discard my edits", "take_file"),
        editList(offered),
      ],
    !has_newer_file &&
      offered.length > 0 && [
        say("An earlier run left unsaved edits", "to this brain."),
        offer("Restore them", "restore"),
        offer("Discard them", "discard_recovered"),
        editList(offered),
      ],
    misfits.length > 0 && [
      say("These edits were not applied."),
      offer("Dismiss", "dismiss_misfits"),
      editList(misfits),
    ],
    draft_error && say("Unsaved edits will be lost if the studio ends.", `${draft_error}.`),
  ];
}

/** @param {messages.Edit[]} edits */
function editList(edits) {
  const items = edits.map(({ text, problem }) =>
    h("li", {}, h("code", {}, text), problem && h("strong", {}, ` (${problem})`)),
  );
  return h("ul", {}, items);
}

function stepNews() {
  const { trial } = state.status;
  if (trial === null) return [...gameNews(), ...recordingNews()];
  return [[say("These are the steps of a test:", trial), offer("Close the test", "close_test")]];
}

function gameNews() {
  const { game } = state.status;
  const isWatching = game && game.name !== null;
  return [
    game?.refusal &&
      say("The push was refused,", `because the game's step would have failed: ${game.refusal}.`),
    isWatching &&
      (!game.is_present
        ? say("This character has left the game.", "Its timeline is still here.")
        : state.decision.step === null &&
          say("This character has taken no step yet.", "Set inputs to try its brain.")),
    state.brain.is_past && [
      say("An earlier brain took this step.", "That one is on show, and cannot be edited."),
      offer("Take it again with the present brain", "retake", { is_retaken: true }),
    ],
  ];
}

function recordingNews() {
  const { recording } = state.status;
  if (!recording) return [];
  const { name, exists, problem } = recording;
  const awaited = exists
    ? "The recording has no step of this agent yet."
    : `There is no ${name} yet.`;
  return [
    problem && say("The rest of the recording cannot be read.", `${problem}.`),
    !problem &&
      state.decision.step === null &&
      say(awaited, "It will show when the game writes it."),
    !state.status.file.is_edited &&
      state.timeline.differences.length > 0 &&
      say(
        "The game ran another edit of this brain.",
        "The tracks, outputs and running nodes are the game's, with marks where this edit differs.",
      ),
  ];
}

export function toast() {
  const message = ui.toast && h("p", { class: { refusal: ui.toast.isRefusal } }, ui.toast.text);
  return h("div.toast", { role: "status" }, message);
}
