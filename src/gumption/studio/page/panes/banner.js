// News that needs the user's attention: lasting in a banner, passing in a toast.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/numbers.js";
import { lineLink } from "../parts/controls.js";
import { send } from "../server.js";
import { state, ui } from "../state.js";

export function banner() {
  const news = bannerContent();
  return news && h("div.banner", { role: "alert" }, news);
}

function bannerContent() {
  const { file, game } = state.status;
  const say = (headline, detail) => h("p", {}, h("strong", {}, headline), " ", detail);
  if (state.isClosed)
    return say("The studio has closed.", "This is the last thing that it showed.");
  if (!state.isConnected)
    return say("The studio is not answering.", "Is its program still running?");
  if (file.mistake) {
    const { cause, line } = file.mistake;
    return [
      say(`${line ? sentence(cause) : cause}.`, "The last good brain is still on show."),
      lineLink(line),
    ];
  }
  if (file.hasNewerFile) {
    return [
      say(`${file.name} was changed elsewhere,`, "and you have unsaved edits here."),
      h("button.plain", { onclick: () => send("merge_file") }, "Apply my edits to the new file"),
      h("button.plain", { onclick: () => send("take_file") }, "Discard my edits"),
    ];
  }
  if (game && !game.isPresent)
    return say("This character has left the game.", "Its timeline is still here.");
  return null;
}

export function toast() {
  const message = ui.toast && h("p", { class: { refusal: ui.toast.isRefusal } }, ui.toast.text);
  return h("div.toast", { role: "status" }, message);
}
