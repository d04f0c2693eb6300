// The top bar: what is open, who is watched, the search, and undo, save and push.

import { push, save } from "../actions.js";
import { cardParts } from "../cards/all.js";
import { h } from "../lib/dom.js";
import { iconButton, menu, numberBox, showLine } from "../parts/controls.js";
import { fold, isFolded, switchTheme } from "../preferences.js";
import { heldOr, isEditing, send } from "../server.js";
import { change, isCurrent, isFound, state, ui } from "../state.js";

export function header() {
  const { file, game, recording, also_edited } = state.status;
  const isOff = !isCurrent();
  const saving = {
    onclick: save,
    disabled: isOff,
    title: "Ctrl+S",
    class: { primary: file.is_edited && !game },
  };
  return h(
    "header.top",
    {},
    h("img", { src: new URL("../icon.svg", import.meta.url).href, alt: "Gumption studio" }),
    h("h1", {}, state.brain.name),
    !state.brain.is_past && h("span.file", { title: file.path }, file.name ?? "made in code"),
    file.is_edited && h("span.tag", {}, "edited"),
    also_edited.length > 0 && h("span.tag", {}, `unsaved: ${also_edited.join(", ")}`),
    h("div.watching", {}, game && watching(game), recording && replaying(recording)),
    search(),
    foldAll(),
    iconButton("undo", "Undo", () => send("undo"), { disabled: isOff || !file.can_undo }),
    iconButton("redo", "Redo", () => send("redo"), { disabled: isOff || !file.can_redo }),
    h("button.plain", saving, file.saves_a_copy ? "Save as new .brain" : "Save"),
    game && pushButton(game),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
}

/** @param {messages.Game} game */
function watching({ names, name, id, size }) {
  const all = names.includes(name) ? names : [name, ...names];
  const hasLeft = (other) => !names.includes(other) && !state.status.game.is_present;
  const textOf = (other) => (hasLeft(other) ? `${other} (left)` : other);
  const watchBy = (key) => (value) => send("watch", { [key]: value }, { holds: [[key, value]] });
  return [
    h("span.note", {}, "Watching"),
    (all.length > 1 || size === null) &&
      menu("Character", all, heldOr("name", name), watchBy("name"), textOf),
    size !== null && numberBox("Id in the crowd", heldOr("id", id), watchBy("id")),
    size !== null && h("span.note", {}, `in a crowd of ${size.toLocaleString("en")}`),
  ];
}

/** @param {messages.Recording} recording */
function replaying({ name, id }) {
  return h("span.note", {}, `Recording ${name}${id ? `, agent ${id}` : ""}`);
}

function search() {
  const onkeydown = ({ key }) => {
    const lines = state.brain.text.split("\n").flatMap((text, k) => (isFound(text) ? k + 1 : []));
    if (key === "Enter" && lines.length) showLine(lines.find((line) => line > ui.line) ?? lines[0]);
  };
  return h("input.search", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search ( / )",
    value: ui.search,
    oninput: ({ target }) => change({ search: target.value }),
    onkeydown,
  });
}

function foldAll() {
  const keys = cardParts().map(({ key }) => key);
  const folds = !keys.every((key) => isFolded(key));
  const [icon, label] = folds ? ["fold", "Fold all cards"] : ["unfold", "Unfold all cards"];
  return iconButton(icon, label, () => fold(keys, folds));
}

/** @param {messages.Game} game */
function pushButton({ has_this_edit, is_pushing, players, lacking }) {
  const canPush = isCurrent() && players > 0;
  const isIn = canPush && has_this_edit && !isEditing();
  const some = lacking < players && ` (${lacking} of ${players} left)`;
  const label = isIn
    ? "In the game"
    : (canPush && is_pushing ? "Waiting for a step…" : "Push to game") + ((lacking && some) || "");
  const title = players ? "Ctrl+Enter" : "No character in the game runs this brain";
  const props = { onclick: push, disabled: isIn || !canPush, title, class: { primary: !isIn } };
  return h("button.plain", props, label);
}
