"""Saves, recordings and the check of inputs' names, in JavaScript.

A brain's choice may be called `Error` or `Map`, so the code names no global that is not reserved.
"""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.saving.table import Row, Table

BEFORE_STEP = "if (this._recorder) this._recorder.before(this);"
AFTER_STEP = "if (this._recorder) this._recorder.after(this, dt);"
FIELD = "/** @private @type {_Recorder | null} */\nthis._recorder = null;"

METHODS = """
/** Its memory, and the params that have been changed, as text for `load`. */
save() {
  return saveText(valuesOf(this));
}

/**
 * Goes back to a save, even one from an earlier edit of the brain. If it throws, nothing changed.
 * @param {string} text
 */
load(text) {
  setValues(this, loadedValues(String(text), valuesOf(this)));
}

/**
 * Hands `write` each line of a recording from now on, without its line end. With null, it stops.
 * @param {((line: string) => unknown) | null} write
 */
record(write) {
  this._recorder = write ? new _Recorder(write) : null;
}
"""

_CODE = r"""
// Saves and recordings.

/** @type {{ key: string, initial: number, low?: number, high?: number, options?: string[] }[]} */
const columns = [
  $columns
];
const firstMemory = $MEMORY, firstAfterRandom = $AFTER_RANDOM, firstParam = $PARAMS;

/** @type {{ prefix: string, first: number, end: number, addsToOne: boolean }[]} */
const stateMachines = [
  $machines
];

/** @param {$Brain} agent @returns {number[]} */
function valuesOf(agent) {
  const { $sections } = agent;
  return [
    $getters
  ].map(Number);
}

/** @param {$Brain} agent @param {number[]} values */
function setValues(agent, values) {
  const { $kept } = agent;
  $setters
}

/** @param {number} x */
function numberText(x) {
  return Object.is(x, -0) ? "-0" : String(x).toLowerCase().replace("inity", "");
}

/** @param {string[]} words */
function checksum(words) {
  let sum = 0;
  for (const letter of words.join("")) sum = (sum * $BASE + letter.charCodeAt(0)) % $MODULUS;
  return String(sum);
}

/** @param {number[]} values */
function saveText(values) {
  let text = "$SAVE $VERSION $NAME\n";
  columns.forEach(({ key, initial, options }, k) => {
    if (k < firstMemory || (k >= firstParam && values[k] === initial)) return;
    text += key + " " + (options ? options[values[k]] ?? "?" : numberText(values[k])) + "\n";
  });
  text += "end";
  return text + " " + checksum(text.split(/\s/).slice(1)) + "\n";
}

/** @param {string} text @param {number[]} values */
function loadedValues(text, values) {
  const words = text.trim().split(/\s+/), last = words.length - 1;
  if (words[0] !== "$SAVE") throw new globalThis.Error("$NOT_A_SAVE");
  if (last > 0 && words[1] !== "$VERSION") {
    throw new globalThis.Error("$OTHER_VERSION");
  }
  if (last % 3 !== 1 || words[last - 1] !== "end" || words[last] !== checksum(words.slice(1, -1))) {
    throw new globalThis.Error("$DAMAGED");
  }
  /** @type {{ [key: string]: string }} */
  const saved = {};
  for (let k = 3; k < last - 1; k += 3) saved[words[k] + " " + words[k + 1]] = words[k + 2];
  const keys = Object.keys(saved);
  let unknown = keys.length, missing = 0;
  for (let k = firstMemory; k < columns.length; k++) {
    const { key, initial, low = -Infinity, high = Infinity, options } = columns[k];
    if (!(key in saved)) {
      if (k < firstParam) missing++;
      if (k >= firstAfterRandom) values[k] = initial;
      continue;
    }
    unknown--;
    const x = options ? options.indexOf(saved[key]) : Number(saved[key].replace("inf", "Infinity"));
    if (options) values[k] = x < 0 ? initial : x;
    else values[k] = x === initial ? x : x < low ? low : x > high ? high : x;
  }
  if (words[2] !== "$NAME" && unknown + missing > 0) {
    throw new globalThis.Error("$OTHER_BRAIN");
  }
  // If states were added or removed, the degrees of the rest are scaled to add up to 1.
  for (const { prefix, first, end, addsToOne } of stateMachines) {
    let kept = 0, total = 0;
    for (let k = first; k < end; k++) if (columns[k].key in saved) kept++, (total += values[k]);
    if (kept === end - first && kept === keys.filter((x) => x.startsWith(prefix)).length) continue;
    for (let k = first; k < end; k++) {
      const degree = columns[k].key in saved ? values[k] : 0;
      values[k] = total > 0 ? degree / (addsToOne ? total : 1) : columns[k].initial;
    }
  }
  return values;
}

class _Recorder {
  /** @param {(line: string) => unknown} write */
  constructor(write) {
    this.write = write;
    /** @type {number[] | null} */
    this.left = null; // the values after the last step
    write("$RECORDING $NAME");
    for (const { key, initial, options = [] } of columns) {
      write([key, numberText(initial), ...options].join(" "));
    }
  }

  /** @param {$Brain} agent */
  before(agent) {
    const { left, write } = this, state = valuesOf(agent).slice(firstMemory);
    if (left && state.every((x, k) => Object.is(x, left[firstMemory + k]))) return;
    write(["set 0", ...state.map(numberText), ";"].join(" "));
  }

  /** @param {$Brain} agent @param {number} dt */
  after(agent, dt) {
    const { write } = this, values = (this.left = valuesOf(agent));
    write(["step 0", ...[+dt, ...values.slice(0, firstParam)].map(numberText), ";"].join(" "));
  }
}
"""

_SPELLING = r"""
// A spare name among the inputs is ignored, but one that is nearly an input's is an error.

const inputNames = Object.keys(new Inputs());

/** @param {string} given @param {string} name */
function isMisspelling(given, name) {
  const [plain, wanted] = [given, name].map((text) => text.toLowerCase().replace(/_/g, ""));
  if (plain === wanted) return true;
  $points
  let start = 0, end = 0;
  const most = Math.min(given.length, name.length);
  while (start < most && given[start] === name[start]) start++;
  while (start + end < most && given[given.length - 1 - end] === name[name.length - 1 - end]) end++;
  const a = given.slice(start, given.length - end), b = name.slice(start, name.length - end);
  if (name.length < 4 || !/^[a-z]+$/.test(a + b) || name[start - 1] === "_") return false;
  if (a.length !== b.length) return a.length + b.length === 1;
  return a.length === 1 ? name.length > 6 : a === b[1] + b[0] && a.length === 2;
}

// Only a name that the inputs do not yet have gets as far as this.
Object.setPrototypeOf(Inputs.prototype, new globalThis.Proxy({}, {
  set(target, key, value, inputs) {
    const given = String(key);
    const meant = !inputNames.includes(given) && inputNames.find((x) => isMisspelling(given, x));
    if (!meant) return globalThis.Reflect.set(target, key, value, inputs);
    throw new globalThis.TypeError(
      "there is no input called '" + given + "'. Did you mean '" + meant + "'?");
  },
}));
"""


def code(out: Emitter) -> str:
    table = Table(out)

    def column(row: Row) -> str:
        limits = f", low: {row.low}, high: {row.high}" * row.is_limited
        options = f", options: {table.listed(row.options, '[', ']')}" * bool(row.options)
        return f'{{ key: "{row.kind} {row.name}", initial: {row.initial}{limits}{options} }},'

    saving = table.fill(
        _CODE,
        columns=map(column, table.rows),
        machines=[
            f'{{ prefix: "memory {m.prefix}", first: {m.first}, end: {m.end}, '
            f"addsToOne: {m.adds_to_one} }},"
            for m in table.machines
        ],
        sections=", ".join(out.sections),
        kept=", ".join(section for section in out.sections if section in ("params", "memory")),
        getters=[f"{out.text(row.field)}," for row in table.rows],
        setters=table.setters(),
    )
    points = out.point_inputs()
    is_whole_point = f'if (plain + "x" === wanted && [{points}].includes(name)) return true;'
    spelling = out.fill(_SPELLING, points=is_whole_point * bool(points))
    return paragraphs(saving, bool(out.inputs) and spelling)
