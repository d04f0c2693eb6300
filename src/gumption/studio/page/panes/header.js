// The top bar: what is open, who is watched, and undo, save and push.

import { save } from "../actions.js";
import { h } from "../lib/dom.js";
import { iconButton, menu, numberBox } from "../parts/controls.js";
import { send } from "../server.js";
import { state } from "../state.js";

export function header() {
  const { file, game } = state.status;
  const canSave = file.savesACopy || (file.isEdited && !file.hasNewerFile && !file.mistake);
  const saving = {
    onclick: save,
    disabled: !canSave,
    title: "Ctrl+S",
    class: { primary: file.isEdited && !game },
  };
  return h(
    "header.top",
    {},
    h("img", { src: new URL("../icon.svg", import.meta.url).href, alt: "Gumption studio" }),
    h("h1", {}, state.sheet.name),
    h("span.file", { title: file.path }, file.name ?? "made in code"),
    file.isEdited && h("span.tag", {}, "edited"),
    h("div.watching", {}, game && watching(game)),
    iconButton("undo", "Undo", () => send("undo"), { disabled: !file.canUndo }),
    iconButton("redo", "Redo", () => send("redo"), { disabled: !file.canRedo }),
    h("button.plain", saving, file.savesACopy ? "Save as new .brain" : "Save"),
    game && pushButton(game),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
}

function watching({ names, name, id, size }) {
  return [
    h("span.note", {}, "Watching"),
    names.length > 1 || size === null
      ? menu("Character", names, name, (name) => send("watch", { name }))
      : null,
    size !== null &&
      numberBox("Id in the crowd", id, (id) => send("watch", { id }), { min: 0, step: 1 }),
    size !== null && h("span.note", {}, `in a crowd of ${size.toLocaleString("en")}`),
  ];
}

function pushButton({ hasThisEdit, isPushing }) {
  const label = hasThisEdit ? "In the game" : isPushing ? "Waiting for a step…" : "Push to game";
  const props = { onclick: () => send("push"), disabled: hasThisEdit, title: "Ctrl+Enter" };
  return h("button.plain", { ...props, class: { primary: !hasThisEdit } }, label);
}

function switchTheme() {
  const root = document.documentElement;
  const isDark = getComputedStyle(root).colorScheme === "dark";
  root.dataset.theme = isDark ? "light" : "dark";
}
