"""Lua 5.4 and LuaJIT. Every number is kept a float, since 5.4's integers wrap around."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs, rows
from gumption.export.names import any_of, pascal_case, snake_case, upper_case
from gumption.export.saving import lua as saving
from gumption.export.syntax import (
    ATOM,
    C_FAMILY,
    COMPARISON,
    PRODUCT,
    SUM,
    TERNARY,
    UNARY,
    Form,
    Naming,
    Syntax,
    call,
    infix,
    logic,
    maths,
    prefix,
)

_KEYWORDS = """
    and break do else elseif end false for function global goto if in local nil not or repeat return
    then true until while
"""
_OWN = """
    $Brain TABLES self inputs params memory outputs dt work parts math
    as_degree round_down tanh atan2 min max
"""

SYNTAX = Syntax(
    operations={
        **C_FAMILY,
        **maths("math.{}".format),
        **logic("and", "or", prefix("not ")),
        "ne": infix("~=", COMPARISON),
        "select": Form("{0} and {1} or {2}", TERNARY, (COMPARISON, SUM, SUM)),  # numbers are true
        "min": Form("{0} < {1} and {0} or {1}", TERNARY),
        "max": Form("{0} > {1} and {0} or {1}", TERNARY),
        "plain_min": call("min", 2),
        "plain_max": call("max", 2),
        "floor": call("round_down"),
        "pow": Form("{0} ^ {1}", UNARY, (ATOM, ATOM)),
        "tanh": call("tanh"),
        "atan2": call("atan2", 2),
        "is_nan": Form("{0} ~= {0}", COMPARISON),
        "lookup": Form("{0}[{1} + 1]", ATOM, (ATOM, SUM)),
        "from_degree": call("as_degree"),
        "from_number": Form("{0} * 1.0", PRODUCT, (ATOM,)),
        "from_counter": Form("{0} * 1.0", PRODUCT, (ATOM,)),
        "to_index": call("math.floor"),
    },
    helpers={
        "plain_min plain_max": "local min, max = math.min, math.max",
        "atan2": "local atan2 = math.atan2 or math.atan",
        "from_degree": """
local function as_degree(x)
  return x == true and 1.0 or (x or 0.0) * 1.0
end""",
        "floor": """
local function round_down(x)
  return x == 0.0 and x or math.floor(x) * 1.0
end""",
        "tanh": """
local tanh = math.tanh or function(x)
  if math.abs(x) > 0.03 then return 1.0 - 2.0 / (math.exp(2.0 * x) + 1.0) end
  local z = x * x
  return x * (1.0 - z * (1 / 3 - z * (2 / 15 - z * (17 / 315 - z * 62 / 2835))))
end""",
    },
    infinity="math.huge",
    nan="(0.0 / 0.0)",
    types={},
    locals=Naming(snake_case),
    fields=Naming(snake_case),
    choices=Naming(pascal_case),
    options=Naming(upper_case),
    reserved=any_of(_KEYWORDS + _OWN),
    field="{section}.{name}",
    option="{Brain}.{choice}.{name}",
    table="TABLES[{number}]",
    constant="local {name} = {value}",
    variable="local {name} = {value}",
    assignment="{name} = {value}",
    condition="if {value} then",
    loop="for {name} = 0, {last} do",
    end="end",
    comment="-- {text}",
    indent="  ",
    max_locals=180,  # a function has 200, and LuaJIT 65,536 constants and jumps of 32,767
    max_operations=10_000,
    part="parts[{number}](self, dt)",
    shared="work.{name}",
)

_TABLE = """
$head {
  $body
}$end
"""

_METHODS = """
-- Makes an agent. Agents with the same seed draw the same random numbers.
function $Brain.new(seed)
  local self = setmetatable({
    $sections
    $recorder
  }, $Brain)
  $check
  self:reset(seed)
  return self
end

-- Forgets everything.
function $Brain:reset(seed)
  $memory
end

-- Sets the outputs from the inputs, dt seconds after the last step.
function $Brain:step(dt)
  $step
end
"""

_SEEDING = """
-- SplitMix64, on the two 32-bit halves of a number, so that it needs no 64-bit integers.
local function scrambled(seed)
  local function xor(a, b)
    local result = 0.0
    for bit = 0, 31 do
      result = result + (math.floor(a / 2 ^ bit) + math.floor(b / 2 ^ bit)) % 2 * 2 ^ bit
    end
    return result
  end
  local function product(a, b)
    local upper = math.floor(a / 2 ^ 16) * b
    local lower = a % 2 ^ 16 * b + upper % 2 ^ 16 * 2 ^ 16
    return lower % 2 ^ 32, math.floor(upper / 2 ^ 16) + math.floor(lower / 2 ^ 32)
  end
  local high, low = math.floor((seed + 1) / 2 ^ 32), (seed + 1) % 2 ^ 32
  for _, round in ipairs({
    { 0x9E3779B9, 0x7F4A7C15, 30 }, { 0xBF58476D, 0x1CE4E5B9, 27 }, { 0x94D049BB, 0x133111EB, 31 },
  }) do
    local by_high, by_low, shift = round[1], round[2], 2 ^ round[3]
    local lower, carry = product(low, by_low)
    high = (carry + product(high, by_low) + product(low, by_high)) % 2 ^ 32
    low = xor(lower, math.floor(lower / shift) + high % shift * (2 ^ 32 / shift))
    high = xor(high, math.floor(high / shift))
  end
  return 1 + high % 2147483562, 1 + low % 2147483398
end
"""

_MAIN = r"""
-- Takes a step of 1/60 s for each line of inputs, and prints the outputs.
do
  local options = { $options }
  local infinities = { ["inf"] = math.huge, ["-inf"] = -math.huge }
  local agent, line = $Brain.new(), 0
  local inputs, outputs = agent.inputs, agent.outputs
  for text in io.lines() do
    line = line + 1
    local row, is_valid = {}, true
    for word in text:gmatch("%S+") do
      local x, count = infinities[word] or tonumber(word) or 0.0 / 0.0, options[#row + 1] or 0
      is_valid = is_valid and x == x and (count == 0 or (x >= 0 and x < count and x % 1 == 0))
      row[#row + 1] = x * 1.0
    end
    if #row > 0 or #options == 0 then
      if #row ~= #options or not is_valid then
        io.stderr:write("line ", line, ": $error\n")
        os.exit(1)
      end
      $reading
      agent:step(1 / 60)
      local results = {
        $results
      }
      for k, x in ipairs(results) do results[k] = x == x and string.format("%.17g", x) or "nan" end
      print(table.concat(results, " "))
    end
  end
end
"""


def write_file(out: Emitter, main: bool) -> str:
    def table(head: str, body: list[str], end: str = "") -> str:
        return out.fill(_TABLE, head=head, body=body, end=end)

    brain = out.type_name
    usage = [
        f'local agent = require("{out.prefix}").new()',
        "agent:step(dt)",
    ]
    opening = [f"local {section} = self.{section}" for section in out.sections]
    memory = out.initializers("memory")
    if state := out.random_state():
        memory.append(f"{state['first']}, {state['second']} = scrambled(seed or 0)")
    tables = [table("", lines, ",").lstrip() for _, lines in out.tables()]
    parts = [
        out.fill(
            "parts[$number] = function(self, dt)\n  $lines\nend",
            number=str(k),
            lines=opening + lines,
        )
        for k, lines in out.parts()
    ]
    work = rows(f"{out.name(variable)} = 0.0" for variable in out.shared)
    text = paragraphs(
        out.header(usage),
        f"local {brain} = {{}}\n{brain}.__index = {brain}",
        *(
            table(
                f"{brain}.{out.name(choice)} =",
                [f"{name} = {k}.0," for k, name in enumerate(out.options(choice))],
            )
            for choice in out.choices
        ),
        *out.helpers(),
        bool(state) and _SEEDING,
        bool(tables) and table("local TABLES =", tables),
        bool(parts) and "local parts = {} -- of a step that is too large for one function",
        bool(out.shared) and table("local work =", work),
        *parts,
        bool(out.inputs) and saving.spelling_check(out),
        out.fill(
            _METHODS,
            sections=[
                table(
                    f"{section} =",
                    [out.with_comment(f"{out.name(f)} = {out.initial(f)},", f) for f in fields],
                    ",",
                )
                for section, fields in out.sections.items()
            ],
            memory=["local memory = self.memory", *memory] if memory else [],
            step=paragraphs(
                saving.BEFORE_STEP,
                "\n".join(opening + ["dt = (dt or 0.0) * 1.0"] * out.uses_dt),
                "\n".join(out.step()),
            ),
            recorder=saving.FIELD,
            check=["setmetatable(self.inputs, CHECKED_INPUTS)"] * bool(out.inputs),
        ),
        saving.code(out),
        main and out.fill(_MAIN, **out.main_values(first_index=1)),
        f"return {brain}",
    )
    return text + "\n"
