"""Lua 5.4 and LuaJIT. Every number is kept a float, since 5.4's integers wrap around."""

from __future__ import annotations

from gumption.export import actions
from gumption.export.checks import advice_on_names, input_options
from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs, rows
from gumption.export.lists import spellings
from gumption.export.names import any_of, pascal_case, snake_case, upper_case
from gumption.export.saving import Saving
from gumption.export.syntax import (
    AND,
    ATOM,
    C_FAMILY,
    COMPARISON,
    OR,
    PRODUCT,
    SUM,
    TERNARY,
    UNARY,
    UNCHANGED,
    Form,
    Naming,
    Syntax,
    byte_escapes,
    call,
    comparison,
    logic,
    maths,
    prefix,
)
from gumption.export.teams import Team
from gumption.portable.spelling import is_misspelling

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
        "ne": comparison("~="),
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
        "floor_div": Form("math.floor({0} / {1})", ATOM, (PRODUCT, ATOM)),
        "unfit_number": Form("{0} == nil or {0} ~= {0}", OR),
        "unfit_degree": Form("{0} == nil or {0} ~= {0}", OR),
        "option_index": Form("_option_index({0}, _INPUT_OPTIONS[{1}])"),
        "given_choice": Form("_option_index({0}, _INPUT_OPTIONS[{1}])"),
        "given_number": call("_as_number"),
        "or_default": call("_or_default", 2),
        "is_misspelt": Form('{0}.{1} == nil and _is_misspelt_in({0}, "{1}", {2})', AND),
        "is_sequence": call("_is_sequence"),
        "length": prefix("#"),
        "to_place": UNCHANGED,
        "new_numbers": call("_zeros"),
        "new_ints": call("_zeros"),
        "new_list": Form("{{}}"),
        "from_degree": call("as_degree"),
        "from_number": Form("{0} * 1.0", PRODUCT, (ATOM,)),
        "to_index": call("math.floor"),
        "word_at": Form('{0}[{1} + 1] or ""', OR, (ATOM, SUM)),
        "is_same": comparison("=="),
        "code_at": Form("_byte({0}, {1} + 1) or 0", OR, (TERNARY, SUM)),
    },
    helpers={
        "given_number": """
local function _as_number(x)
  if type(x) == "boolean" then return x and 1.0 or 0.0 end
  return type(x) == "number" and x * 1.0 or 0.0 / 0.0
end""",
        "is_sequence": """
-- A table that is keyed by id or by name would pass for a shorter list.
local function _is_sequence(items)
  if type(items) ~= "table" then return items ~= nil end
  local count = #items
  for key, item in next, items do
    if type(key) == "number" then
      if key < 1 or key > count then return false end
    elseif count == 0 and type(item) == "table" then
      return false
    end
  end
  return true
end""",
        "or_default": """
local function _or_default(x, default)
  if x == nil then return default end
  return x
end""",
        "new_numbers new_ints": """
local function _zeros(count)
  local array = {}
  for k = 1, count do array[k] = 0.0 end
  return array
end""",
        "option_index given_choice": """
-- An option may be given by name.
local function _option_index(x, options)
  if type(x) == "number" then return options[x + 1] and x * 1.0 or -1.0 end
  for k = 1, #options do
    if options[k] == x then return k - 1.0 end
  end
  return -1.0
end""",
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
    escapes=byte_escapes("03d"),
    types={},
    locals=Naming(snake_case),
    fields=Naming(snake_case),
    choices=Naming(pascal_case),
    options=Naming(upper_case),
    keywords=any_of(_KEYWORDS),
    reserved=any_of(_OWN),
    members="error|scratch",
    field="{section}.{name}",
    option="{Brain}.{choice}.{name}",
    table="TABLES[{number}]",
    constant="local {name} = {value}",
    variable="local {name} = {value}",
    assignment="{name} = {value}",
    condition="if {value} then",
    loop="for {name} = {start}, {last} do",
    countdown="for {name} = {start}, {last}, -1 do",
    refusal="error({message}, 2)",
    success="return",
    checked="_checked",
    first_index=1,
    first_pass="0.0",  # and not `i * 1.0` in the loop, which LuaJIT 2.1 can compile wrongly
    is_pinned='rawget(params, "{name}") ~= nil',
    pin="if not {value} then params.{name} = nil end",
    routines=Naming(snake_case),
    records=Naming(pascal_case),
    constants=Naming(upper_case),
    function="local function {name}({names})",
    local="local {name} = {value}",
    else_if="elseif {value} then",
    otherwise="else",
    repeat="while {value} do",
    next_pass="goto next_pass_{depth}",
    pass_end="::next_pass_{depth}::",
    terminator="",
    field_value="{name} = {value}",
    record_constant="local $name = {\n  $items\n}",
    arrays={"any": "local $name = {\n  $items\n}"},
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
local _INPUT_OPTIONS = {
  $input_options
}

-- The brain's values are in the metatable, so a param is an agent's own once the game has set it.
local _PARAMS = {
  $defaults
}
local _CHECKED_PARAMS = { __index = _PARAMS }

function _CHECKED_PARAMS.__newindex(params, key, value)
  if not _PARAMS[key] then error("there is no param called '" .. tostring(key) .. "'", 2) end
  rawset(params, key, value)
end

local _CHECKED_INPUTS, _EDITION, _unseeded = {}, { options = _INPUT_OPTIONS }, 0

-- Makes an agent. Agents draw the same random numbers only if they are given the same seed.
function $Brain.new(seed)
  local self = setmetatable({
    $sections
    _edition = _EDITION,
    _recorder = false,
  }, $Brain)
  $metatables
  if not seed then seed, _unseeded = _unseeded * 2 ^ 32, _unseeded + 1 end
  self:reset(seed)
  return self
end

-- Forgets everything, and starts its random numbers again.
function $Brain:reset(seed)
  self._seed = seed or self._seed
  $opening
  $memory
end

-- Sets the outputs from the inputs, dt seconds after the last step. An error changes nothing.
function $Brain:$step_name(dt)
  if self._edition ~= _EDITION then $Brain._adopt(self) end
  if $is_recorded then return self:_step_recorded(dt) end
  $opening
  $timeless
  local _checked
  $checks
  $as_float

  $step
end
"""

_PROVIDED = r"""
-- What is the same in every export: text, saves, recordings and the order of items.

local function _put(output, text)
  local count = output.count + 1
  output.count, output[count] = count, text
end

local function _end_line(output)
  if not output.write then return _put(output, "\n") end
  local line = table.concat(output, "", 1, output.count)
  output.count = 0
  output.write(line)
end

local function _number_text(_, x)
  if x % 1 == 0 and x > -1e15 and x < 1e15 then return string.format("%.0f", x) end
  if x - x ~= 0 then return x ~= x and "nan" or x > 0 and "inf" or "-inf" end
  local text = string.format("%.15g", x)
  if tonumber(text) ~= x then text = string.format("%.17g", x) end
  return (text:gsub("[^0-9e+-]+", ".")) -- whatever the locale's decimal mark
end

local function _number_in(word)
  if word == "inf" or word == "-inf" then return word == "inf" and math.huge or -math.huge end
  local whole, fraction, power = word:match("^(-?%d+)%.?(%d*)e?([+-]?%d*)$")
  if not whole then return 0.0 / 0.0 end
  return tonumber(whole .. fraction .. "e" .. ((tonumber(power) or 0) - #fraction)) or 0.0 / 0.0
end

local function _words_of(text)
  local words = {}
  for word in text:gmatch("[!-~]+") do words[#words + 1] = word end
  return words
end

local _byte = string.byte

$portable
"""

_ITEM_SPELLING = """
-- For each field that an item may leave out, which keys are misspellings of it.
local _SPELLINGS = {
  $spellings
}

local function _is_misspelt_in(item, name, field)
  if type(item) ~= "table" then return false end
  local verdicts = _SPELLINGS[field]
  for key in next, item do
    if type(key) == "string" then
      if verdicts[key] == nil then verdicts[key] = _is_misspelling(key, name) end
      if verdicts[key] then return true end
    end
  end
  return false
end
"""

# The recorder calls the step back. With a second test at the step's end, LuaJIT can run out of
# registers, and leave the step's branches uncompiled.
_SAVING = r"""
-- Saves and recordings.
$tables

local function _get_state(self, values)
  $opening
  $get_state
  return values
end

function _EDITION.save(self)
  $opening
  local pins, output = {}, { count = 0 }
  $get_pins
  local problem = _write_save(_LAYOUT, output, _get_state(self, {}), pins)
  if problem ~= "" then error(problem, 2) end
  return table.concat(output)
end

-- Its memory, and the params that have been set, as text for load.
function $Brain:save()
  return self._edition.save(self)
end

-- Goes back to a save, even one from an earlier edit of the brain. An error changes nothing.
function $Brain:load(text)
  if self._edition ~= _EDITION then $Brain._adopt(self) end
  $opening
  local values, pins = _get_state(self, {}), {}
  local problem = _load_save(_LAYOUT, _words_of(tostring(text)), values, pins)
  if problem ~= "" then error(problem, 2) end
  $set_state
end

-- Hands write each line of a recording from now on, without its line end. With nil, it stops.
function $Brain:record(write)
  self._recorder = false
  if not write then return end
  self._recorder = {
    count = 0, write = write, is_first = true, row = {}, results = {}, left = {}, tables = {},
  }
  _write_header(self._recorder, _LAYOUT)
end

local _step = $Brain.$step_name -- as it is before a game wraps it

function $Brain:_step_recorded(dt)
  $opening
  local recorder = self._recorder
  local values, results = _get_state(self, recorder.row), recorder.results
  self._recorder = false
  local has_stepped, problem = pcall(_step, self, dt)
  self._recorder = recorder
  if not has_stepped then error(problem, 0) end
  dt = (dt or 0.0) * 1.0
  $get_step
  _write_step(recorder, _SIZES, 0.0, values, results, recorder.left, recorder.is_first)
  recorder.is_first = false
end

-- Carries on as a newer export of the brain, keeping what a save would, and its recording.
function $Brain:reload(module)
  module._adopt(self)
end

-- Turns an agent that another export made into one of these. The game's references stay good.
function $Brain._adopt(self)
  local fresh, old = $Brain.new(self._seed), self._edition
  if self.scratch and self.scratch.in_team then error("the agent is in a team: reload that", 3) end
  fresh:load(old.save(self))
  for name in pairs(fresh.inputs or {}) do
    local x, options = self.inputs and self.inputs[name], old.options[name]
    if x ~= nil and x ~= old.unset[name] then
      fresh.inputs[name] = options and type(x) == "number" and options[x + 1] or x
    end
  end
  for _, section in ipairs({ "inputs", "params", "memory", "outputs", "scratch" }) do
    local kept, made = self[section] or {}, fresh[section]
    for name in pairs(kept) do kept[name] = nil end
    for name, x in next, made or {} do rawset(kept, name, x) end
    self[section] = made and setmetatable(kept, getmetatable(made))
  end
  self._edition, self._alone = _EDITION, nil
  setmetatable(self, $Brain):record(self._recorder and self._recorder.write)
end

_EDITION.unset = $Brain.new(0).inputs

-- A spare name among the inputs is ignored, unless the game must have meant something by it.
local _INPUT_NAMES = {
  $input_names
}
local _ADVICE = {
  $advice
}

-- Only a name that the inputs do not yet have gets as far as this.
function _CHECKED_INPUTS.__newindex(inputs, key, value)
  if _EDITION.unset[key] == nil and type(key) == "string" then
    local advice = _ADVICE[key]
    for _, name in ipairs(_INPUT_NAMES) do
      advice = advice or (_is_misspelling(key, name) and "Did you mean '" .. name .. "'?")
    end
    if advice then error("there is no input called '" .. key .. "'. " .. advice, 2) end
  end
  rawset(inputs, key, value)
end
"""

_TABLES = """
local function _record_table(recorder, k, numbers, size)
  recorder.tables[k] = recorder.tables[k] or { numbers = {}, size = 0 }
  _write_table(recorder, k, numbers, size, recorder.tables[k].numbers, recorder.tables[k].size)
  recorder.tables[k].size = size
end"""

_ACTIONS = """
-- The arguments of an action that began in the last step, or else nil.
function $Brain:started(action)
  local memory = self.memory
  $started
  error($unknown, 2)
end

-- Whether the last step interrupted it.
function $Brain:cancelled(action)
  local memory = self.memory
  $cancelled
  error($unknown, 2)
end

-- Answers a running action, which succeeds in the next step, or fails if ok is false.
function $Brain:finish(action, ok)
  local memory = self.memory
  if ok == nil then ok = true end
  $finish
  error($unknown, 2)
end
"""

_ALONE = """
if self._edition ~= _EDITION then $Brain._adopt(self) end
self._alone = self._alone or _Team.new()
local team = self._alone
team.has_stepped = false
team:add(self)
local has_stepped, problem = pcall(team.step, team, dt)
team:remove(self)
if not has_stepped then error(problem, 0) end
"""
_NEVER_ALONE = """error("a shared list is among a team's inputs, so step a team", 2)"""

_TEAM = """
-- A team steps its members, and settles their shared memory and their claims.
local _Team = {}
_Team.__index = _Team
$Brain.$Team = _Team

local _CHECKED_LISTS = {
  __newindex = function(_, key) error("there is no shared list '" .. tostring(key) .. "'", 2) end,
}

function _Team.new()
  return setmetatable({
    inputs = setmetatable({ $lists }, _CHECKED_LISTS),
    members = {}, -- of two who tie, the earlier wins
    has_stepped = false,
    teams = {},
    $storage
  }, _Team)
end

function _Team.add(team, agent)
  $join
  team.members[#team.members + 1] = agent
  return agent
end

-- Its claims are free in the next step.
function _Team.remove(team, agent)
  for place = 1, #team.members do
    if team.members[place] == agent then
      agent.scratch.in_team = false
      table.remove(team.members, place)
      return
    end
  end
  error("the agent is not in this team", 2)
end

local function _settle(team)
  $settle
end

-- If any member's step is refused, none steps.
function _Team.step(team, dt)
  $timeless
  for _, agent in ipairs(team.members) do agent:_check(dt) end
  $preparation
  _settle(team)
  $trials
  for nth = 0, #team.members - 1 do
    $lend
    team.members[nth + 1]:_step(dt)
  end
  _settle(team)
end

-- Carries on as a team of a newer export, with the same members.
function _Team.reload(team, module)
  local fresh = module.$Team.new()
  for _, agent in ipairs(team.members) do module.new(0):load(agent:save()) end -- it fails first
  for _, agent in ipairs(team.members) do
    agent.scratch.in_team = false
    agent:reload(module)
    fresh:add(agent)
  end
  for name in pairs(fresh.inputs) do fresh.inputs[name] = team.inputs[name] or {} end
  for name, x in pairs(fresh) do team[name] = x end
  setmetatable(team, module.$Team)
end

function $Brain:_check(dt)
  if self._edition ~= _EDITION then $Brain._adopt(self) end
  $opening
  local _checked
  $member_checks
end

-- Steps an agent that is in no team, as a team of one.
function $Brain:step(dt)
  $alone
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
  local agent, line = $Brain.new(0), 0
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
    saving = Saving(out, is_misspelling)
    opening = [f"local {section} = self.{section}" for section in out.sections]
    slots = saving.slots() | {
        "opening": opening,
        "step_name": "_step" if saving.team else "step",
        "timeless": "" if out.uses_dt else "dt = dt or 0.0",
    }
    team = saving.team and _team(out, saving.team, slots)
    memory, trial = out.initializers("memory"), out.interface.is_trial
    if state := out.random_state():
        memory.append(f"{state['first']}, {state['second']} = scrambled(self._seed)")
    fields = {
        section: [out.with_comment(f"{out.name(f)} = {out.initial(f)},", f) for f in held]
        for section, held in out.sections.items()
    }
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
        out.fill(_PROVIDED, portable=paragraphs(*saving.constants, *saving.functions)),
        bool(out.interface.lists)
        and out.fill(
            _ITEM_SPELLING, spellings=spellings(out, "[{name}] = {{ {keys} }},", "[{}] = {}")
        ),
        out.fill(
            _METHODS,
            input_options=input_options(out, "[{name}] = {{ {options} }},"),
            defaults=fields.get("params", []),
            sections=[
                "params = {}," if section == "params" else table(f"{section} =", lines, ",")
                for section, lines in fields.items()
            ],
            metatables=[
                f"setmetatable(self.{section}, _CHECKED_{section.upper()})"
                for section in ("inputs", "params")
                if section in fields
            ],
            memory=memory,
            is_recorded="self._recorder" + (f" and not self.{out.text(trial)}" if trial else ""),
            as_float="dt = dt * 1.0" if out.uses_dt else "",
            **slots,
        ),
        out.fill(
            _SAVING,
            tables=_TABLES if out.interface.tables else "",
            input_names=rows(
                out.quoted(out.name(field)) for field in out.sections.get("inputs", ())
            ),
            advice=advice_on_names(out, "[{name}] = {advice},"),
            **slots,
        ),
        bool(out.interface.actions) and out.fill(_ACTIONS, **actions.by_name(out, nothing="nil")),
        team,
        main and out.fill(_MAIN, **out.main_values()),
        f"return {brain}",
    )
    return text + "\n"


def _team(out: Emitter, team: Team, slots: dict[str, str | list[str]]) -> str:
    preparation = team.preparation()
    return out.fill(
        _TEAM,
        Team=out.team_name,
        lists=", ".join(f"{out.name(items.field)} = {{}}" for items in team.lists),
        storage=rows(f"{array.name} = {{}}" for array in team.storage),
        preparation=preparation,
        trials=team.trials("team.members[nth + 1]:_step(dt)"),
        alone=_NEVER_ALONE if team.lists else out.fill(_ALONE),
        **team.slots,
        **slots,
    )
