// News that needs the user's attention: lasting in a banner, passing in a toast.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/numbers.js";
import { lineLink } from "../parts/controls.js";
import { send } from "../server.js";
import { isCurrent, state, ui } from "../state.js";

const say = (headline, detail) => h("p", {}, h("strong", {}, headline), " ", detail);
const offer = (label, command, body) =>
  h("button.plain", { onclick: () => send(command, body) }, label);

export function banner() {
  const news = isCurrent() ? [...fileNews(), ...gameNews(), ...recordingNews()] : [ending()];
  const rows = news.filter(Boolean).map((content) => h("div.news", {}, content));
  return rows.length > 0 && h("div.banner", { role: "alert" }, rows);
}

function ending() {
  const { file, alsoEdited } = state.status;
  const headline = state.isClosed ? "The studio has closed." : "The studio is not answering.";
  if (!file.isEdited && !alsoEdited.length)
    return say(headline, "This is the last thing that it showed.");
  const fate = file.draftError
    ? "Your unsaved edits could not be kept."
    : "Your edits are not saved. The studio will offer them when it next opens this brain.";
  const canDownload = file.isEdited && !state.sheet.isPast;
  return [
    say(headline, fate),
    canDownload && h("button.plain", { onclick: download }, "Download the edited brain"),
  ];
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([state.sheet.text]));
  link.download = `${state.sheet.name}.brain`;
  link.click();
}

function fileNews() {
  const { name, mistake, isEdited, hasNewerFile, offered, misfits, draftError } = state.status.file;
  const copy = offer("Save mine as a copy", "save_copy");
  const cause = mistake && (mistake.line ? sentence(mistake.cause) : mistake.cause);
  return [
    mistake && [
      say(`${cause}.`, "The last good brain is still on show."),
      lineLink(mistake.line),
      isEdited && copy,
    ],
    !mistake &&
      hasNewerFile && [
        say(`${name} was changed elsewhere,`, "and you have unsaved edits here."),
        offer("Apply my edits to the new file", "merge_file"),
        copy,
        offer("Discard my edits", "take_file"),
        editList(offered),
      ],
    !hasNewerFile &&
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
    draftError && say("Unsaved edits will be lost if the studio ends.", `${draftError}.`),
  ];
}

function editList(edits) {
  const item = ({ text, problem }) =>
    h("li", {}, h("code", {}, text), problem && h("strong", {}, ` (${problem})`));
  return h("ul", {}, edits.map(item));
}

function gameNews() {
  const { game } = state.status;
  const isWatching = game && game.name !== null;
  return [
    game?.refusal &&
      say("The push was refused,", `because the game's step would have failed: ${game.refusal}.`),
    isWatching &&
      (!game.isPresent
        ? say("This character has left the game.", "Its timeline is still here.")
        : state.frame.step === null &&
          say("This character has taken no step yet.", "Set inputs to try its brain.")),
    state.sheet.isPast && [
      say("An earlier brain took this step.", "That one is on show, and cannot be edited."),
      offer("Take it again with the present brain", "retake", { is_retaken: true }),
    ],
  ];
}

function recordingNews() {
  const { recording } = state.status;
  const { step, decidedOtherwise } = state.frame;
  if (!recording) return [];
  return [
    recording.problem && say("The rest of the recording cannot be read.", `${recording.problem}.`),
    !recording.problem &&
      step === null &&
      say("The recording has no step of this agent yet.", "It will show when the game writes one."),
    decidedOtherwise.length > 0 &&
      say(
        `The game decided otherwise in this step: ${decidedOtherwise.join(", ")}.`,
        "It ran another edit of the brain than the one that was opened here.",
      ),
  ];
}

export function toast() {
  const message = ui.toast && h("p", { class: { refusal: ui.toast.isRefusal } }, ui.toast.text);
  return h("div.toast", { role: "status" }, message);
}
