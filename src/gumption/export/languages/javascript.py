"""An ES2020 module, with types in the JSDoc form that TypeScript reads.

A brain's choice may be called `Error` or `Map`, so the code names no global that is not reserved.
"""

from __future__ import annotations

from math import isnan

from gumption.export import actions
from gumption.export.checks import advice_on_names, input_options
from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.interface import Choice, Field, Items
from gumption.export.lists import spellings
from gumption.export.names import any_of, camel_case, pascal_case, upper_case
from gumption.export.saving import Saving
from gumption.export.syntax import (
    AND,
    ATOM,
    C_FAMILY,
    PRODUCT,
    TERNARY,
    UNCHANGED,
    Form,
    Naming,
    Syntax,
    call,
    comparison,
    infix,
    maths,
    prefix,
)
from gumption.export.teams import Team
from gumption.portable.spelling import is_misspelling

_KEYWORDS = """
    arguments async await break case catch class const continue debugger default delete do else enum
    eval export extends false finally for function if implements import in instanceof interface let
    new null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield
"""
_OWN = r"""
    BigInt Float64Array Infinity Math NaN Number Object String $Brain Inputs Params Memory Outputs
    TABLE_\d+ agent inputs params memory outputs dt work raise part\d+
"""

SYNTAX = Syntax(
    operations={
        **C_FAMILY,
        **maths("Math.{}".format),
        "eq": comparison("==="),
        "ne": comparison("!=="),
        "min": Form("{0} < {1} ? {0} : {1}", TERNARY),
        "max": Form("{0} > {1} ? {0} : {1}", TERNARY),
        "plain_min": call("Math.min", 2),
        "plain_max": call("Math.max", 2),
        "pow": call("raise", 2),
        "fmod": infix("%", PRODUCT),
        "is_nan": call("Number.isNaN"),
        "floor_div": Form("Math.trunc({0} / {1})", ATOM, (PRODUCT, ATOM)),
        "unfit_number": Form("!_isNumber({0})"),
        "unfit_degree": Form("!_isNumber({0})"),
        "option_index": Form("_optionIndex({0}, _INPUT_OPTIONS[{1}])"),
        "given_choice": Form("_optionIndex({0}, _INPUT_OPTIONS[{1}])"),
        "given_number": call("_asNumber"),
        "or_default": Form("{0} ?? {1}", TERNARY),
        "is_misspelt": Form('{0}.{1} === undefined && _isMisspeltIn({0}, "{1}", {2})', AND),
        "length": Form("{0}.length"),
        "to_place": UNCHANGED,
        "new_numbers": call("new Float64Array"),
        "new_ints": call("new globalThis.Int32Array"),
        "new_list": Form("[]"),
        "from_input": prefix("+"),
        "to_choice": Form("/** @type {{{1}}} */ ({0})", ATOM),
        "to_index": call("Math.trunc"),
        "is_same": comparison("==="),
    },
    helpers={
        "unfit_number": """
/** @param {unknown} x */
function _isNumber(x) {
  return typeof x === "number" ? x === x : typeof x === "boolean";
}""",
        "given_number": """
/** @param {unknown} x */
function _asNumber(x) {
  return _isNumber(x) ? Number(x) : NaN;
}""",
        "option_index given_choice": """
/** An option may be given by name. @param {number | string} x @param {string[]} options */
function _optionIndex(x, options) {
  if (typeof x !== "number") return options.indexOf(x);
  return Number.isInteger(x) && x < options.length ? x : -1;
}""",
        "pow": """
/** Math.pow gives NaN where IEEE 754 gives 1. @param {number} x @param {number} y */
function raise(x, y) {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : Math.pow(x, y);
}""",
    },
    infinity="Infinity",
    nan="NaN",
    types={
        "number": "number",
        "degree": "number | boolean",
        "flag": "boolean",
        "int": "number",
        "str": "string",
        "None": "void",
        "record": "{0}",
        "array": "{0}[]",
        "list": "{0}[]",
        "floats": "Float64Array",
        "ints": "Int32Array",
    },
    locals=Naming(camel_case),
    fields=Naming(camel_case),
    choices=Naming(pascal_case),
    options=Naming(upper_case),
    has_free_keys=True,
    keywords=any_of(_KEYWORDS),
    reserved=any_of(_OWN),
    members="recorder|scratch|Scratch|TeamInputs",
    field="{section}.{name}",
    table="TABLE_{number}",
    constant="const {name} = {value};",
    # Left to itself, TypeScript would allow a variable only the options that it starts with.
    variable="/** @type {{{type}}} */ let {name} = {value};",
    loop="for (let {name} = {start}; {name} < {stop}; {name}++) {{",
    countdown="for (let {name} = {start}; {name} > {stop}; {name}--) {{",
    refusal="throw new globalThis.RangeError({message});",
    is_pinned='{{}}.hasOwnProperty.call(params, "{name}")',
    pin='if (!{value}) globalThis.Reflect.deleteProperty(params, "{name}");',
    routines=Naming(camel_case),
    records=Naming(pascal_case),
    constants=Naming(upper_case),
    declarator="{name}: {type}",
    function="/** @type {{({parameters}) => {type}}} */\nfunction {name}({names}) {{",
    local="let {name} = {value};",
    fixed_local="const {name} = {value};",
    record="/**\n * @typedef {object} $name\n $fields\n */",
    record_field="* @property {{{type}}} {name}",
    record_constant="const $name = {\n  $items\n};",
    arrays={
        "int": "const $name = new globalThis.Int32Array([\n  $items\n]);",
        "any": "/** @type {$type[]} */\nconst $name = [\n  $items\n];",
    },
    indent="  ",
    max_locals=500,  # V8 does not optimise a function of over 60 kB of bytecode
    max_operations=8000,
    part="part{number}(agent, dt);",
    shared="work[{number}]",
)

_ENUM = """
/** @typedef $indexes $name */
export const $name = Object.freeze({
  $options
});
"""

_SECTION = """
export class $name {
  constructor() {
    $fields
  }
}
"""

_PARAMS = """
// The brain's values are on the prototype, so a param is an agent's own once the game has set it.
export class Params {}
$defaults
_refuseNewNames(Params, (name) => "there is no param called '" + name + "'");
"""

_CLASS = """
let _unseeded = 0;

export class $Brain {
  /** @param {number | bigint} [seed] Agents draw the same random numbers only if given the same. */
  constructor(seed = _unseeded++ * 2 ** 32) {
    $sections
    this._seed = seed;
    this._edition = _EDITION;
    /** @type {_Recorder | null} */
    this._recorder = null;
    this.reset();
  }

  /**
   * Forgets everything, and starts its random numbers again.
   * @param {number | bigint} [seed]
   */
  reset(seed = this._seed) {
    this._seed = seed;
    $memory
  }

  /**
   * Sets the outputs from the inputs. If it throws, nothing has changed.
   * @param {number} $dt_name Seconds since the last step.
   */
  $step_name($dt) {
    if (this._edition !== _EDITION) this._adopt();
    $opening
    $checks
    const recorder = this._recorder;
    if (recorder) _getState(this, recorder.values);

    $step

    if (recorder) _recordStep(this, recorder, dt);
  }
  $more_methods

  /** Its memory, and the params that have been set, as text for `load`. */
  save() {
    return this._edition.save(this);
  }

  /**
   * Goes back to a save, even one from an earlier edit of the brain. If it throws, nothing changed.
   * @param {string} text
   */
  load(text) {
    if (this._edition !== _EDITION) this._adopt();
    const values = new Float64Array($count), pins = /** @type {boolean[]} */ ([]);
    _getState(this, values);
    const problem = _loadSave(_LAYOUT, String(text).match(/[!-~]+/g) ?? [], values, pins);
    if (problem) throw new globalThis.Error(problem);
    const { $names } = this;
    $set_state
  }

  /**
   * Hands `write` each line of a recording from now on, without its line end. With null, it stops.
   * @param {((line: string) => unknown) | null} write
   */
  record(write) {
    this._recorder = write ? new _Recorder(write) : null;
  }

  /**
   * Carries on as a newer export of the brain, keeping what a save would, and its recording.
   * @param {{ prototype: { _adopt(): void } }} Brain That export's class.
   */
  reload(Brain) {
    Brain.prototype._adopt.call(this);
  }

  /** Turns an agent that another export made into one of these. The game's references stay good. */
  _adopt() {
    const old = /** @type {any} */ (this), fresh = /** @type {any} */ (new $Brain(this._seed));
    if (old.scratch?.inTeam) throw new globalThis.Error("the agent is in a team: reload that");
    fresh.load(this._edition.save(this));
    const unset = old.inputs && new old.inputs.constructor();
    for (const name in fresh.inputs) {
      const x = old.inputs?.[name];
      if (!Object.is(x, unset?.[name])) fresh.inputs[name] = old._edition.options[name]?.[x] ?? x;
    }
    for (const section of ["inputs", "params", "memory", "outputs", "scratch"]) {
      const kept = old[section], made = fresh[section];
      if (kept && made) {
        for (const name of Object.keys(kept)) delete kept[name];
        Object.assign(Object.setPrototypeOf(kept, Object.getPrototypeOf(made)), made);
      } else {
        old[section] = made;
      }
    }
    Object.setPrototypeOf(this, $Brain.prototype);
    this._edition = _EDITION;
    old._alone = undefined;
    this.record(this._recorder?.write ?? null);
  }
}
"""

_SAVING = r"""
// Saves and recordings.

/** @type {{ [input: string]: string[] }} */
const _INPUT_OPTIONS = {
  $input_options
};

// What a newer export needs of this one, to take over its agents.
const _EDITION = { save: _save, options: _INPUT_OPTIONS };

/** @param {$Brain} agent @param {Float64Array} values */
function _getState(agent, values) {
  const { $names } = agent;
  $get_state
}

/** @param {$Brain} agent @returns {string} */
function _save(agent) {
  const values = new Float64Array($count), pins = /** @type {boolean[]} */ ([]);
  const { $names } = agent;
  _getState(agent, values);
  $get_pins
  let text = "";
  const output = { line: "", write: (/** @type {string} */ line) => (text += line + "\n") };
  const problem = _writeSave(_LAYOUT, output, values, pins);
  if (problem) throw new globalThis.RangeError(problem);
  return text;
}

class _Recorder {
  /** @param {(line: string) => unknown} write */
  constructor(write) {
    this.line = "";
    this.write = write;
    this.isFirst = true;
    this.values = new Float64Array($count);
    this.results = new Float64Array($count);
    this.left = new Float64Array($count);
    /** @type {{ numbers: Float64Array, size: number }[]} Tables, as they were last written. */
    this.tables = [];
    _writeHeader(this, _LAYOUT);
  }
}

/** @param {$Brain} agent @param {_Recorder} recorder @param {number} dt */
function _recordStep(agent, recorder, dt) {
  const { $names } = agent, { values, results, left, isFirst } = recorder;
  $get_step
  _writeStep(recorder, _SIZES, 0, values, results, left, isFirst);
  recorder.isFirst = false;
}

/** @typedef {{ line: string, write: (line: string) => unknown }} _Output */

/** @param {_Output} output @param {string} text */
function _put(output, text) {
  output.line += text;
}

/** @param {_Output} output */
function _endLine(output) {
  const { line, write } = output;
  output.line = "";
  write(line);
}

/** @param {_Output} output @param {number} x */
function _numberText(output, x) {
  if (!Number.isFinite(x)) return x > 0 ? "inf" : x < 0 ? "-inf" : "nan";
  return Object.is(x, -0) ? "-0" : String(x);
}

/** @typedef {string[]} _Words */

/** @param {_Words} words @param {number} k */
function _wordAt(words, k) {
  return k < words.length ? words[k] : "";
}

/** @param {string} word */
function _numberIn(word) {
  return word ? Number(word.endsWith("inf") ? word.replace("inf", "Infinity") : word) : NaN;
}

/** @param {string} text @param {number} at */
function _codeAt(text, at) {
  return at < text.length ? text.charCodeAt(at) : 0;
}

$portable

/**
 * Only a name that an object does not yet have gets as far as this.
 * @param {Function} section @param {(name: string) => string | undefined} problemWith
 */
function _refuseNewNames(section, problemWith) {
  Object.setPrototypeOf(section.prototype, new globalThis.Proxy({}, {
    set(target, key, value, receiver) {
      const problem = typeof key === "string" && problemWith(key);
      if (problem) throw new globalThis.TypeError(problem);
      return globalThis.Reflect.set(target, key, value, receiver);
    },
  }));
}
"""

_TABLES = """
/** @type {(recorder: _Recorder, k: number, table: Float64Array, size: number) => void} */
function _recordTable(recorder, k, table, size) {
  if (!recorder.tables[k] || recorder.tables[k].numbers.length < size) {
    recorder.tables[k] = { numbers: new Float64Array(2 * size), size: 0 };
  }
  _writeTable(recorder, k, table, size, recorder.tables[k].numbers, recorder.tables[k].size);
  recorder.tables[k].size = size;
}
"""

_ACTIONS = """
/**
 * The arguments of an action that began in the last step, or else null.
 * @param {string} action @returns {{ [argument: string]: any } | null}
 */
started(action) {
  const { memory } = this;
  $started
  throw new globalThis.RangeError($unknown);
}

/** Whether the last step interrupted it. @param {string} action */
cancelled(action) {
  const { memory } = this;
  $cancelled
  throw new globalThis.RangeError($unknown);
}

/** Answers a running action, which succeeds or fails in the next step. @param {string} action */
finish(action, ok = true) {
  const { memory } = this;
  $finish
  throw new globalThis.RangeError($unknown);
}
"""

_MEMBER = """
/** @param {number} dt */
_check(dt) {
  if (this._edition !== _EDITION) this._adopt();
  const { $names } = this;
  $member_checks
}

/** Steps an agent that is in no team, as a team of one. @param {number} $dt_name */
step($dt) {
  $alone
}
"""

_ALONE = """
if (this._edition !== _EDITION) this._adopt();
/** @type {$Team | undefined} */
this._alone = this._alone ?? new $Team();
const team = this._alone;
team.hasStepped = false;
team.add(this);
try {
  team.step(dt);
} finally {
  team.remove(this);
}
"""
_NEVER_ALONE = """
throw new globalThis.RangeError("a shared list is among a team's inputs, so step a team");
"""

_TEAM = """
export class TeamInputs {
  constructor() {
    $lists
    Object.seal(this);
  }
}

/** Steps its members, and settles their shared memory and their claims. */
export class $Team {
  constructor() {
    this.inputs = new TeamInputs();
    /** @type {$Brain[]} Of two who tie, the earlier wins. */
    this.members = [];
    this.hasStepped = false;
    this.teams = /** @type {$teams_type} */ ({});
    $storage
  }

  /** @param {$Brain} agent */
  add(agent) {
    const team = this;
    $join
    this.members.push(agent);
    return agent;
  }

  /** Its claims are free in the next step. @param {$Brain} agent */
  remove(agent) {
    const { members } = this, place = members.indexOf(agent);
    if (place < 0) throw new globalThis.RangeError("the agent is not in this team");
    members.copyWithin(place, place + 1).pop();
    agent.scratch.inTeam = false;
  }

  /** If any member's step is refused, none steps. @param {number} $dt_name */
  step($dt) {
    const team = this;
    for (let nth = 0; nth < team.members.length; nth++) team.members[nth]._check(dt);
    $preparation
    team._settle();
    $trials
    for (let nth = 0; nth < team.members.length; nth++) {
      $lend
      team.members[nth]._step(dt);
    }
    team._settle();
  }

  /** Carries on as a newer export's team, with the same members. @param {any} newest A module. */
  reload(newest) {
    const Brain = newest.$Brain, fresh = new newest.$Team();
    for (const agent of this.members) new Brain(0).load(agent.save()); // so that it throws first
    for (const agent of this.members) {
      agent.scratch.inTeam = false;
      agent.reload(Brain);
      fresh.add(agent);
    }
    for (const [name, items] of Object.entries(this.inputs)) {
      if (name in fresh.inputs) fresh.inputs[name] = items;
    }
    Object.assign(Object.setPrototypeOf(this, newest.$Team.prototype), fresh);
  }

  _settle() {
    const team = this;
    $settle
  }
}
"""

_SPELLING = """
// A spare name among the inputs is ignored, unless the game must have meant something by it.
const _INPUT_NAMES = Object.keys(new Inputs());
const _ADVICE = new globalThis.Map([
  $advice
]);

_refuseNewNames(Inputs, (given) => {
  if (_INPUT_NAMES.includes(given)) return undefined;
  const meant = _INPUT_NAMES.find((name) => _isMisspelling(given, name));
  const advice = _ADVICE.get(given) ?? (meant && "Did you mean '" + meant + "'?");
  return advice && "there is no input called '" + given + "'. " + advice;
});
"""

_ITEM_SPELLING = """
/** @type {any} For each field that an item may leave out, which keys are misspellings of it. */
const _SPELLINGS = {
  $spellings
};

/** @param {object} item @param {string} name @param {string} field */
function _isMisspeltIn(item, name, field) {
  const verdicts = _SPELLINGS[field];
  for (const key in item) {
    if (verdicts[key] === undefined) verdicts[key] = _isMisspelling(key, name);
    if (verdicts[key]) return true;
  }
  return false;
}
"""

_PART = """
/** @param {$Brain} agent @param {number} dt */
function part$number(agent, dt) {
  $lines
}
"""

_SEEDING = """
let mixed = BigInt.asUintN(64, (BigInt(seed) + 1n) * 0x9e3779b97f4a7c15n); // SplitMix64
mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 30n)) * 0xbf58476d1ce4e5b9n);
mixed = BigInt.asUintN(64, (mixed ^ (mixed >> 27n)) * 0x94d049bb133111ebn);
mixed ^= mixed >> 31n;
this.$first = Number(1n + ((mixed >> 32n) % 2147483562n));
this.$second = Number(1n + ((mixed & 0xffffffffn) % 2147483398n));
"""

_MAIN = r"""
// Takes a step of 1/60 s for each line of inputs, and prints the outputs.
{
  const options = [$options];
  const agent = new $Brain(0);
  const { inputs, outputs } = agent;
  const lines = (await import("node:readline")).createInterface({ input: process.stdin });
  let line = 0;
  for await (const text of lines) {
    line++;
    const row = (text.match(/\S+/g) ?? []).map((word) => Number(word.replace(/inf\b/, "Infinity")));
    if (row.length === 0 && options.length > 0) continue;
    const isValid = (x, k) =>
      (options[k] ? x >= 0 && x < options[k] && x % 1 === 0 : !Number.isNaN(x));
    if (row.length !== options.length || !row.every(isValid)) {
      console.error("line " + line + ": $error");
      process.exitCode = 1;
      process.stdin.destroy();
      break;
    }
    $reading
    agent.step(1 / 60);
    const results = [
      $results
    ];
    console.log(results.join(" ").toLowerCase().replace(/inity/g, ""));
  }
}
"""


def write_file(out: Emitter, main: bool) -> str:
    usage = [
        f"const agent = new {out.type_name}();",
        "agent.step(dt);",
    ]
    saving = Saving(out, is_misspelling)
    slots = saving.slots() | {"names": ", ".join(out.sections)}
    memory = [f"this.{line}" for line in out.initializers("memory")]
    if state := out.random_state():
        memory.append(out.fill(_SEEDING, **state))
    dt = {"dt": "dt", "dt_name": "dt"} if out.uses_dt else {"dt": "dt = 0", "dt_name": "[dt]"}
    slots |= dt
    team, methods = saving.team, []
    if team:
        alone = _NEVER_ALONE if team.lists else out.fill(_ALONE, Team=out.team_name)
        methods.append(out.fill(_MEMBER, alone=alone.strip(), **slots))
    if out.interface.actions:
        bodies = actions.by_name(out, nothing="null")
        methods.append(out.fill(_ACTIONS, names=slots["names"], **bodies))
    parts = list(out.parts())
    sections = f"const {{ {slots['names']} }} ="
    text = paragraphs(
        out.header(usage),
        *(_enum(out, choice) for choice in out.choices),
        *(_item_type(out, items) for items in out.interface.lists),
        *(_section(out, section) for section in out.sections),
        out.fill(
            _CLASS,
            sections=[f"this.{section} = new {section.title()}();" for section in out.sections],
            memory=memory,
            step_name="_step" if team else "step",
            more_methods="\n".join(f"\n{text}" for text in methods),
            opening=f"{sections} this, agent = this;" if parts else f"{sections} this;",
            **slots,
        ),
        team and _team(out, team, dt),
        *(
            out.fill(_PART, number=str(k), lines=[f"{sections} agent;", *lines])
            for k, lines in parts
        ),
        bool(out.shared) and f"const work = new Float64Array({len(out.shared)}); // between parts",
        *out.helpers(),
        *(
            out.fill("const $name = new Float64Array([\n  $rows\n]);", name=f"TABLE_{k}", rows=rows)
            for k, rows in out.tables()
        ),
        out.fill(
            _SAVING,
            input_options=input_options(out, "{name}: [{options}],"),
            portable=paragraphs(*saving.records, *saving.constants, *saving.functions),
            **slots,
        ),
        "inputs" in out.sections
        and out.fill(_SPELLING, advice=advice_on_names(out, "[{name}, {advice}],")),
        bool(out.interface.lists)
        and out.fill(
            _ITEM_SPELLING,
            spellings=spellings(out, "{name}: {{ __proto__: null, {keys} }},", "{}: {}"),
        ),
        bool(out.interface.tables) and _TABLES,
        main and out.fill(_MAIN, **out.main_values()),
    )
    return text + "\n"


def _enum(out: Emitter, choice: Choice) -> str:
    return out.fill(
        _ENUM,
        name=out.name(choice),
        indexes="{" + " | ".join(map(str, range(len(choice.options)))) + "}",
        options=[f"{name}: {index}," for index, name in enumerate(out.options(choice))],
    )


def _item_type(out: Emitter, items: Items) -> str:
    lines = [" * @property {number} [id] By default, its place in the list."]
    for field in items.inputs:
        kind = out.type_of(field) + (" | string" if field.choice else "")
        name = out.name(field) if isnan(field.initial) else f"[{out.name(field)}]"
        lines.append(f" * @property {{{kind}}} {name}")
    return "\n".join(
        ["/**", f" * @typedef {{object}} {out.item_types[items.field]}", *lines, " */"]
    )


def _team(out: Emitter, team: Team, dt: dict[str, str]) -> str:
    preparation = team.preparation()
    empty = {"number": "new Float64Array(0)", "int": "new globalThis.Int32Array(0)"}
    return out.fill(
        _TEAM,
        Team=out.team_name,
        lists=[_field(out, "this", items.field) for items in team.lists],
        storage=[f"this.{array.name} = {empty[array.kind]};" for array in team.storage],
        preparation=preparation,
        trials=team.trials("team.members[nth]._step(dt);"),
        **team.slots,
        **dt,
    )


def _section(out: Emitter, section: str) -> str:
    fields = out.sections[section]
    if section == "params":
        return out.fill(_PARAMS, defaults=[_field(out, "Params.prototype", f) for f in fields])
    return out.fill(_SECTION, name=section.title(), fields=[_field(out, "this", f) for f in fields])


def _field(out: Emitter, owner: str, field: Field) -> str:
    declaration = out.with_comment(f"{owner}.{out.name(field)} = {out.initial(field)};", field)
    kind = out.type_of(field)
    if field.choice and field.section == "inputs":
        kind += " | string"
    return f"/** @type {{{kind}}} */\n{declaration}"
