"""Saves, recordings and the check of inputs' names, in Lua."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import rows
from gumption.export.saving.table import Row, Table

# The recorder calls the step back. With a second test at the step's end, LuaJIT can run out of
# registers, and leave the step's branches uncompiled.
BEFORE_STEP = "if self._recorder then return self:_recorder(dt) end"
FIELD = "_recorder = false,"

_CODE = r"""
-- Saves and recordings.

local COLUMNS = {
  $columns
}
local FIRST_MEMORY, FIRST_AFTER_RANDOM, FIRST_PARAM = $MEMORY, $AFTER_RANDOM, $PARAMS
local STATE_MACHINES = {
  $machines
}

local function values_of(self)
  $sections
  local values = {
    $getters
  }
  for k = 1, #COLUMNS do values[k] = values[k] == true and 1.0 or (values[k] or 0.0) * 1.0 end
  return values
end

local function set_values(self, values)
  $kept
  $setters
end

local function number_text(x)
  if x - x ~= 0 then return x ~= x and "nan" or x > 0 and "inf" or "-inf" end
  local text = string.format("%.15g", x)
  if tonumber(text) ~= x then text = string.format("%.17g", x) end
  return (text:gsub("[^0-9e+-]+", ".")) -- whatever the locale's decimal mark
end

local function number_from(word)
  if word == "inf" or word == "-inf" then return word == "inf" and math.huge or -math.huge end
  local whole, fraction, power = word:match("^(-?%d+)%.?(%d*)e?([+-]?%d*)$")
  if not whole then return 0.0 / 0.0 end
  return tonumber(whole .. fraction .. "e" .. ((tonumber(power) or 0) - #fraction)) or 0.0 / 0.0
end

local function checksum(text)
  local sum, letters = 0, text:gsub("%s", "")
  for k = 1, #letters do sum = (sum * $BASE + letters:byte(k)) % $MODULUS end
  return string.format("%d", sum)
end

-- Its memory, and the params that have been changed, as text for load.
function $Brain:save()
  local values, lines = values_of(self), { "$VERSION $NAME" }
  for k = FIRST_MEMORY, #COLUMNS do
    local column, x = COLUMNS[k], values[k]
    if k < FIRST_PARAM or x ~= column.initial then
      local word = column.options and (column.options[x + 1] or "?") or number_text(x)
      lines[#lines + 1] = column.key .. " " .. word
    end
  end
  local text = table.concat(lines, "\n") .. "\nend"
  return "$SAVE " .. text .. " " .. checksum(text) .. "\n"
end

-- Goes back to a save, even one from an earlier edit of the brain. An error changes nothing.
function $Brain:load(text)
  local words, saved = {}, {}
  for word in tostring(text):gsub("^\239\187\191", ""):gmatch("%S+") do words[#words + 1] = word end
  if words[1] ~= "$SAVE" then error("$NOT_A_SAVE", 2) end
  if #words > 1 and words[2] ~= "$VERSION" then error("$OTHER_VERSION", 2) end
  local is_whole = #words % 3 == 2 and words[#words - 1] == "end"
  if not is_whole or words[#words] ~= checksum(table.concat(words, "", 2, #words - 1)) then
    error("$DAMAGED", 2)
  end
  for k = 4, #words - 2, 3 do saved[words[k] .. " " .. words[k + 1]] = words[k + 2] end
  local values, unknown, missing = values_of(self), (#words - 5) / 3, 0
  for k = FIRST_MEMORY, #COLUMNS do
    local column = COLUMNS[k]
    local word = saved[column.key]
    if k >= FIRST_AFTER_RANDOM then values[k] = column.initial end
    if word then unknown = unknown - 1 elseif k < FIRST_PARAM then missing = missing + 1 end
    if word and column.options then
      for index, option in ipairs(column.options) do
        if option == word then values[k] = index - 1.0 end
      end
    elseif word then
      local x, low, high = number_from(word), column.low or -math.huge, column.high or math.huge
      values[k] = x == column.initial and x or x < low and low or x > high and high or x
    end
  end
  if words[3] ~= "$NAME" and unknown + missing > 0 then
    error("$OTHER_BRAIN", 2)
  end
  -- If states were added or removed, the degrees of the rest are scaled to add up to 1.
  for _, machine in ipairs(STATE_MACHINES) do
    local held, kept, total = 0, 0, 0.0
    for key in pairs(saved) do
      if key:sub(1, #machine.prefix) == machine.prefix then held = held + 1 end
    end
    for k = machine.first, machine.last do
      if saved[COLUMNS[k].key] then kept, total = kept + 1, total + values[k] end
    end
    if kept ~= held or kept ~= machine.last - machine.first + 1 then
      local scale = machine.adds_to_one and total or 1.0
      for k = machine.first, machine.last do
        local degree = saved[COLUMNS[k].key] and values[k] or 0.0
        values[k] = total > 0 and degree / scale or COLUMNS[k].initial
      end
    end
  end
  set_values(self, values)
end

local step = $Brain.step -- as it is before a game wraps it

-- Hands write each line of a recording from now on, without its line end. With nil, it stops.
function $Brain:record(write)
  self._recorder = false
  if not write then return end
  write("$RECORDING $NAME")
  for _, column in ipairs(COLUMNS) do
    local options = column.options and " " .. table.concat(column.options, " ") or ""
    write(column.key .. " " .. number_text(column.initial) .. options)
  end
  local function write_numbers(opening, values, first, last)
    local words = { opening }
    for k = first, last do words[#words + 1] = number_text(values[k]) end
    write(table.concat(words, " ") .. " ;")
  end
  local left -- the values after the last step
  function self._recorder(agent, dt)
    local values, is_same = values_of(agent), left ~= nil
    for k = FIRST_MEMORY, #COLUMNS do
      local x = values[k]
      is_same = is_same and (x == left[k] or (x ~= x and left[k] ~= left[k]))
    end
    if not is_same then write_numbers("set 0", values, FIRST_MEMORY, #COLUMNS) end
    local recorder = agent._recorder
    agent._recorder = false
    local has_stepped, problem = pcall(step, agent, dt)
    agent._recorder = recorder
    if not has_stepped then error(problem, 0) end
    left = values_of(agent)
    write_numbers("step 0 " .. number_text((dt or 0.0) * 1.0), left, 1, FIRST_PARAM - 1)
  end
end
"""

_SPELLING = """
-- A spare name among the inputs is ignored, but one that is nearly an input's is an error.
local INPUT_NAMES = {
  $names
}

local function is_misspelling(given, name)
  local plain, wanted = given:lower():gsub("_", ""), (name:lower():gsub("_", ""))
  if plain == wanted then return true end
  $points
  local start, tail, most = 0, 0, math.min(#given, #name)
  while start < most and given:byte(start + 1) == name:byte(start + 1) do start = start + 1 end
  while start + tail < most and given:byte(-1 - tail) == name:byte(-1 - tail) do tail = tail + 1 end
  local a, b = given:sub(start + 1, -1 - tail), name:sub(start + 1, -1 - tail)
  if #name < 4 or not (a .. b):match("^[a-z]+$") or name:sub(start, start) == "_" then
    return false
  end
  if #a ~= #b then return #a + #b == 1 end
  return (#a == 1 and #name > 6) or (#a == 2 and a == b:reverse())
end

-- Only a name that the inputs do not yet have gets as far as this.
local CHECKED_INPUTS = {
  __newindex = function(inputs, key, value)
    local meant
    for _, name in ipairs(INPUT_NAMES) do
      if name == key then return rawset(inputs, key, value) end
    end
    for _, name in ipairs(INPUT_NAMES) do
      meant = meant or (type(key) == "string" and is_misspelling(key, name) and name)
    end
    if meant then
      error("there is no input called '" .. key .. "'. Did you mean '" .. meant .. "'?", 2)
    end
    rawset(inputs, key, value)
  end,
}
"""


def spelling_check(out: Emitter) -> str:
    points = out.point_inputs()
    is_whole_point = (
        f"for _, x in ipairs({{ {points} }}) do\n"
        '  if x == name and plain .. "x" == wanted then return true end\nend'
    )
    names = rows(f'"{out.name(field)}"' for field in out.inputs)
    return out.fill(_SPELLING, names=names, points=is_whole_point * bool(points))


def code(out: Emitter) -> str:
    table = Table(out, base=1)

    def column(row: Row) -> str:
        limits = f", low = {row.low}, high = {row.high}" * row.is_limited
        options = f", options = {table.listed(row.options, '{ ', ' }')}" * bool(row.options)
        return f'{{ key = "{row.kind} {row.name}", initial = {row.initial}{limits}{options} }},'

    sections = {section: f"local {section} = self.{section}" for section in out.sections}
    return table.fill(
        _CODE,
        columns=map(column, table.rows),
        machines=[
            f'{{ prefix = "memory {m.prefix}", first = {m.first}, last = {m.end - 1}, '
            f"adds_to_one = {m.adds_to_one} }},"
            for m in table.machines
        ],
        sections=sections.values(),
        kept=[line for section, line in sections.items() if section in ("params", "memory")],
        getters=[f"{out.text(row.field)}," for row in table.rows],
        setters=table.setters(),
    )
