"""An ES2020 module, with types in the JSDoc form that TypeScript reads."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.interface import Choice, Field
from gumption.export.names import any_of, camel_case, pascal_case, upper_case
from gumption.export.saving import javascript as saving
from gumption.export.syntax import (
    ATOM,
    C_FAMILY,
    COMPARISON,
    PRODUCT,
    TERNARY,
    Form,
    Naming,
    Syntax,
    call,
    infix,
    maths,
    prefix,
)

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
        "eq": infix("===", COMPARISON),
        "ne": infix("!==", COMPARISON),
        "min": Form("{0} < {1} ? {0} : {1}", TERNARY),
        "max": Form("{0} > {1} ? {0} : {1}", TERNARY),
        "plain_min": call("Math.min", 2),
        "plain_max": call("Math.max", 2),
        "pow": call("raise", 2),
        "fmod": infix("%", PRODUCT),
        "is_nan": call("Number.isNaN"),
        "from_degree": prefix("+"),
        "to_choice": Form("/** @type {{{1}}} */ ({0})", ATOM),
        "to_index": call("Math.trunc"),
    },
    helpers={
        "pow": """
/** Math.pow gives NaN where IEEE 754 gives 1. @param {number} x @param {number} y */
function raise(x, y) {
  return x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : Math.pow(x, y);
}""",
    },
    infinity="Infinity",
    nan="NaN",
    types={"number": "number", "degree": "number | boolean", "flag": "boolean"},
    locals=Naming(camel_case),
    fields=Naming(camel_case),
    choices=Naming(pascal_case),
    options=Naming(upper_case),
    reserved=any_of(_KEYWORDS + _OWN),
    field="{section}.{name}",
    table="TABLE_{number}",
    constant="const {name} = {value};",
    # Left to itself, TypeScript would allow a variable only the options that it starts with.
    variable="/** @type {{{type}}} */ let {name} = {value};",
    loop="for (let {name} = 0; {name} < {count}; {name}++) {{",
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

_CLASS = """
export class $Brain {
  /** @param {number | bigint} [seed] Agents with the same seed draw the same random numbers. */
  constructor(seed = 0) {
    $sections
    $recorder
    this.reset(seed);
  }

  /**
   * Forgets everything.
   * @param {number | bigint} [seed]
   */
  reset(seed = 0) {
    $memory
  }

  /**
   * Sets the outputs from the inputs.
   * @param {number} [dt] Seconds since the last step.
   */
  step(dt = 0) {
    $step
  }

  $saving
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
  const agent = new $Brain();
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
    seeding = [out.fill(_SEEDING, **out.random_state())] if out.random_state() else []
    parts = list(out.parts())
    sections = f"const {{ {', '.join(out.sections)} }} ="
    opening = f"{sections} this;" + "\nconst agent = this;" * bool(parts)
    text = paragraphs(
        out.header(usage),
        *(_enum(out, choice) for choice in out.choices),
        *(
            out.fill(_SECTION, name=section.title(), fields=[_field(out, f) for f in fields])
            for section, fields in out.sections.items()
        ),
        out.fill(
            _CLASS,
            sections=[f"this.{section} = new {section.title()}();" for section in out.sections],
            memory=[f"this.{line}" for line in out.initializers("memory")] + seeding,
            step=paragraphs(opening, saving.BEFORE_STEP, "\n".join(out.step()), saving.AFTER_STEP),
            recorder=saving.FIELD,
            saving=saving.METHODS.strip(),
        ),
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
        saving.code(out),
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


def _field(out: Emitter, field: Field) -> str:
    declaration = out.with_comment(f"this.{out.name(field)} = {out.initial(field)};", field)
    return f"/** @type {{{out.type_of(field)}}} */\n{declaration}"
