// The brain's text, with the lines that are firing lit. Only the lines in view are drawn.

import { heat } from "../lib/colours.js";
import { h } from "../lib/dom.js";
import { degreeText, sentence } from "../lib/numbers.js";
import { LINE_HEIGHT, showLine } from "../parts/controls.js";
import { change, isFound, state, ui } from "../state.js";

const PIECES = /(#.*|\/\/.*)|("(?:[^"\\]|\\.)*")|([\p{L}_][\p{L}\p{N}_]*)|(\d+(?:\.\d+)?)|\s+|./gu;
const LONGEST_LINE = 2000; // characters drawn

let split = { text: null, lines: [], starts: [] };
let lastMistake = null;

export function source() {
  const { mistake } = state.status.file;
  const isBroken = mistake?.text != null && !state.brain.is_past;
  const text = isBroken ? mistake.text : state.brain.text;
  if (split.text !== text) {
    const lines = text.replace(/\n$/, "").split("\n");
    split = { text, lines, starts: blockStarts(lines) };
  }
  reveal(isBroken ? mistake : null);

  const lights = isBroken ? new Map() : lightsOf(state.decision);
  const failures = state.tests?.filter(({ has_failed }) => has_failed) ?? [];
  const problems = isBroken ? [] : [...(state.findings ?? []), ...failures];
  const flagged = new Set(problems.map(({ line }) => line));
  const first = Math.max(0, Math.floor(ui.sourceTop / LINE_HEIGHT) - 10);
  const rows = split.lines.slice(first, first + 20 + innerHeight / LINE_HEIGHT).map((line, k) => {
    const number = first + k + 1;
    const isWrong = isBroken && mistake.line === number;
    const row = sourceLine(line, number, lights.get(number), {
      wrong: isWrong,
      flagged: flagged.has(number),
      found: isFound(line),
    });
    return [
      row,
      isWrong && h("div.mistake", {}, h("strong", {}, `${sentence(mistake.cause)}. `), mistake.fix),
    ];
  });
  const onscroll = ({ target }) => change({ sourceTop: target.scrollTop });
  const extent = {
    "--above": `${first * LINE_HEIGHT}px`,
    "--height": `${split.lines.length * LINE_HEIGHT}px`,
  };
  return [
    h("header", {}, h("h2.caption", {}, "Source"), nextLitButton(lights)),
    state.status.file.loses_comments &&
      h("p.conversion", {}, "Saving writes a new .brain file, without the original’s comments."),
    h(
      "div.source",
      { onscroll, tabindex: 0, role: "region", "aria-label": "Source" },
      h("div.lines", extent, rows),
    ),
  ];
}

function nextLitButton(lights) {
  const lit = [...lights.keys()].sort((a, b) => a - b);
  const onclick = () => showLine(lit.find((line) => line > ui.line) ?? lit[0]);
  return lit.length > 0 && h("button.line", { onclick }, "next firing line");
}

function reveal(mistake) {
  const key = mistake && `${mistake.line} ${mistake.cause}`;
  if (key && key !== lastMistake) queueMicrotask(() => showLine(mistake.line));
  lastMistake = key;
}

/** For each lit line, its strength and the table cells on it that are firing. */
function lightsOf(/** @type {messages.Decision} */ { trace }) {
  const lights = new Map();
  const light = (line, strength, span, isRunning) => {
    if (!line || !(strength > 0)) return;
    const old = lights.get(line) ?? { strength: 0, cells: [] };
    if (span) old.cells.push({ start: span[0], end: span[0] + span[1], strength });
    lights.set(line, {
      ...old,
      isRunning: isRunning || old.isRunning,
      strength: Math.max(old.strength, strength),
    });
  };
  const visit = (/** @type {messages.Node} */ node, cells = null) => {
    const strength = node.is_fuzzy
      ? node.degree
      : Number(!["failed", "skipped"].includes(node.status));
    if (node.is_line && node.kind !== "item")
      light(node.line, strength, cells?.[node.index].span, node.status === "running");
    for (const child of node.children) visit(child);
  };
  for (const { node, kind, table } of state.brain.cards) {
    if (kind !== "shape") for (const child of trace[node].children) visit(child, table?.rules);
  }
  return lights;
}

/** The keywords that may start a line, and those that may follow. They depend on its block. */
function keywordsOn(number) {
  const { keywords } = state.brain;
  const start = split.starts[number - 1];
  if (start === undefined) {
    const { first, later } = keywords.rules; // the other formats' rules have the same words
    return { first, later: [...first, ...later] };
  }
  const heading = firstWord(split.lines[start]);
  const words = keywords[heading];
  return start === number - 1 ? { first: [heading], later: words.heading } : words;
}

const firstWord = (line) => line.match(/^\s*([a-z]+)(?=\s|$)/i)?.[1].toLowerCase();

/** For each line, the index of its block's heading. A list has blocks inside it. */
function blockStarts(lines) {
  let [start, isInList] = [undefined, false];
  return lines.map((line, k) => {
    const isHeading = Object.hasOwn(state.brain.keywords, firstWord(line));
    if (isHeading && /^\S/.test(line)) [start, isInList] = [k, firstWord(line) === "each"];
    else if (isHeading && isInList) start = k;
    return start;
  });
}

/** Whether a word is among `keywords`, alone or in a phrase such as `up to`. */
function isKeyword(keywords, text, word, at) {
  const neighbour = (start, end) => text.slice(Math.max(0, start), end).trim().split(/\s+/);
  const before = neighbour(at - 20, at).at(-1);
  const after = neighbour(at + word.length, at + word.length + 20)[0];
  const phrases = [word, `${before} ${word}`, `${word} ${after}`];
  return phrases.some((phrase) => keywords.includes(phrase.toLowerCase()));
}

function sourceLine(text, number, light, marks) {
  const { first, later } = keywordsOn(number);
  const indent = text.search(/\S/);
  let column = 0; // in code points, as the server counts
  const pieces = [...text.slice(0, LONGEST_LINE).matchAll(PIECES)].map(
    ({ 0: piece, 1: comment, 3: word, 4: digits, index: at }) => {
      const cell = light?.cells.find(({ start, end }) => start <= column && column < end);
      column += [...piece].length;
      if (cell) return h("mark", { "--heat": heat(cell.strength) }, piece);
      const style = comment
        ? "comment"
        : digits
          ? "number"
          : word && isKeyword(at === indent ? first : later, text, word, at) && "keyword";
      return style ? h(`span.${style}`, {}, piece) : piece;
    },
  );
  return h(
    "div.code",
    {
      class: { ...marks, lit: light, running: light?.isRunning, linked: ui.line === number },
      "data-line": number,
      "--heat": heat(light?.strength),
    },
    h(
      "span.gutter",
      { title: light && (light.isRunning ? "Running" : `Firing at ${degreeText(light.strength)}`) },
      number,
    ),
    h("code", {}, pieces, text.length > LONGEST_LINE && h("span.comment", {}, "… and more")),
  );
}
