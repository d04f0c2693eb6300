import { cards } from "./cards/all.js";
import { onKey } from "./keys.js";
import { find, h, patch } from "./lib/dom.js";
import { pack } from "./lib/masonry.js";
import { banner, toast } from "./panes/banner.js";
import { findings } from "./panes/findings.js";
import { header } from "./panes/header.js";
import { inputs } from "./panes/inputs.js";
import { outputs } from "./panes/outputs.js";
import { source } from "./panes/source.js";
import { tests } from "./panes/tests.js";
import { timeline } from "./panes/timeline.js";
import { applyTheme, foldState } from "./preferences.js";
import { listen } from "./server.js";
import { drawIfDue, drawWith, redraw, state, ui } from "./state.js";

function page() {
  if (!state.brain) return [h("p.waiting", {}, "Compiling the brain…")];
  if (state.status.game?.name === null)
    return [banner(), h("p.waiting", {}, "Waiting for the game to add a character…")];
  document.title = `${state.status.file.is_edited ? "• " : ""}${state.brain.name} – Gumption studio`;
  return [
    header(),
    banner(),
    h("aside.senses", { "aria-label": "Inputs and params" }, inputs()),
    h("main.thought", {}, outputs(), cards()),
    h("aside.text", { "aria-label": "Source and findings" }, source(), tests(), findings()),
    timeline(),
    toast(),
  ];
}

let searched = "";

/** Bring a match among the cards into view: the one on the linked line, or else the first. */
function revealMatch() {
  const search = `${ui.search} ${ui.line}`;
  const isNew = search !== searched;
  searched = search;
  if (!isNew || !document.activeElement.matches(".search")) return;
  const match = find(`.thought .found[data-line="${ui.line}"]`) ?? find(".thought .found");
  match?.scrollIntoView({ block: "center" });
}

drawWith(() => {
  patch(document.getElementById("studio"), page());
  const grid = document.querySelector(".cards");
  if (grid)
    pack(
      grid,
      `${innerWidth} ${state.brain.text} ${ui.term?.variable} ${ui.search} ${foldState()}`,
    );
  revealMatch();
});
// A key moves a value on from what is drawn, so a second key within one frame needs a fresh drawing.
addEventListener("keydown", drawIfDue, { capture: true });
addEventListener("keydown", onKey);
addEventListener("resize", redraw);
document.addEventListener("visibilitychange", listen);
applyTheme();
listen();
redraw();
