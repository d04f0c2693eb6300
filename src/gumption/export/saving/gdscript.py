"""Saves and recordings in GDScript, with the exact numbers that Godot cannot read or print."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.saving.table import Row, Table

BEFORE_STEP = "if _write != null:\n\t_record_state()"
AFTER_STEP = "if _write != null:\n\t_record_step(dt)"
FIELDS = "var _write = null  # while it is recording\nvar _left = null  # the values after a step"

_CONSTANTS = """
# For saves and recordings.
const _COLUMNS = [
	$columns
]
const _FIRST_MEMORY = $MEMORY
const _FIRST_AFTER_RANDOM = $AFTER_RANDOM
const _FIRST_PARAM = $PARAMS
const _STATE_MACHINES = [
	$machines
]
"""

_CODE = r"""
# Its memory, and the params that have been changed, as text for load.
func save() -> String:
	var values: Array = _values()
	var text: String = "$VERSION $NAME\n"
	for k in range(_FIRST_MEMORY, _COLUMNS.size()):
		var options: Array = _COLUMNS[k].get("options", [])
		var x: float = values[k]
		if k < _FIRST_PARAM or x != _COLUMNS[k].initial:
			var option: String = options[int(x)] if x >= 0 and x < options.size() else "?"
			text += _COLUMNS[k].key + " " + (option if options.size() > 0 else _in_full(x)) + "\n"
	return "$SAVE " + text + "end " + _checksum(text + "end") + "\n"


# Goes back to a save, even one from an earlier edit of the brain.
# Returns "", or else what is wrong with the text, and then nothing has changed.
func load(text: String) -> String:
	var problem: String = _load(text)
	if problem != "":
		push_error(problem)
	return problem


# Hands write each line of a recording from now on, without its line end. With null, it stops.
# It is a Callable, or in Godot 3 a FuncRef.
func record(write) -> void:
	_write = write
	_left = null
	if write == null:
		return
	_write_line("$RECORDING $NAME")
	for column in _COLUMNS:
		var line: String = column.key + " " + _in_full(column.initial)
		for option in column.get("options", []):
			line += " " + option
		_write_line(line)


func _values() -> Array:
	return [
		$getters
	]


func _set_values($values: Array) -> void:
	$setters


func _load(text: String) -> String:
	var spaced: String = text.replace("\n", " ").replace("\r", " ").replace("\t", " ")
	var words: Array = Array(spaced.trim_prefix(char(0xFEFF)).split(" ", false))
	var last: int = words.size() - 1
	if last < 0 or words[0] != "$SAVE":
		return "$NOT_A_SAVE"
	if last > 0 and words[1] != "$VERSION":
		return "$OTHER_VERSION"
	var letters: String = ""
	for k in range(1, last):
		letters += words[k]
	if last % 3 != 1 or words[last - 1] != "end" or words[last] != _checksum(letters):
		return "$DAMAGED"
	var saved: Dictionary = {}
	for k in range(3, last - 1, 3):
		saved[words[k] + " " + words[k + 1]] = words[k + 2]
	var values: Array = _values()
	var unmatched: int = saved.size()
	for k in range(_FIRST_MEMORY, _COLUMNS.size()):
		var column: Dictionary = _COLUMNS[k]
		if k >= _FIRST_AFTER_RANDOM:
			values[k] = column.initial
		unmatched += -1 if saved.has(column.key) else int(k < _FIRST_PARAM)
		if saved.has(column.key) and column.has("options"):
			var index: int = column.options.find(saved[column.key])
			values[k] = index * 1.0 if index >= 0 else column.initial
		elif saved.has(column.key):
			var x: float = _number(saved[column.key])
			var low: float = column.get("low", -INF)
			var high: float = column.get("high", INF)
			var clamped: float = low if x < low else (high if x > high else x)
			values[k] = x if x == column.initial else clamped
	if words[2] != "$NAME" and unmatched > 0:
		return "$OTHER_BRAIN"
	for machine in _STATE_MACHINES:
		_rescale(machine, saved, values)
	_set_values(values)
	return ""


# If states were added or removed, the degrees of the rest are scaled to add up to 1.
static func _rescale(machine: Dictionary, saved: Dictionary, values: Array) -> void:
	var held: int = 0
	var kept: int = 0
	var total: float = 0.0
	for key in saved:
		held += int(key.begins_with(machine.prefix))
	for k in range(machine.first, machine.end):
		if saved.has(_COLUMNS[k].key):
			kept += 1
			total += values[k]
	if kept == held and kept == machine.end - machine.first:
		return
	var divisor: float = total if machine.adds_to_one else 1.0
	for k in range(machine.first, machine.end):
		var degree: float = values[k] if saved.has(_COLUMNS[k].key) else 0.0
		values[k] = degree / divisor if total > 0.0 else _COLUMNS[k].initial


static func _checksum(text: String) -> String:
	var codes: Dictionary = {}  # Godot 3 and 4 share no way to get a letter's code
	for code in range(33, 127):
		codes[char(code)] = code
	var sum: int = 0
	for letter in text:
		if letter != " " and letter != "\n":
			sum = (sum * $BASE + codes.get(letter, 127)) % $MODULUS
	return str(sum)


func _record_state() -> void:
	var values: Array = _values()
	var is_same: bool = _left != null
	for k in range(_FIRST_MEMORY, values.size()):
		is_same = is_same and (values[k] == _left[k] or (is_nan(values[k]) and is_nan(_left[k])))
	if not is_same:
		_write_numbers("set 0", values, _FIRST_MEMORY, values.size())


func _record_step(dt: float) -> void:
	_left = _values()
	_write_numbers("step 0 " + _in_full(dt), _left, 0, _FIRST_PARAM)


func _write_numbers(line: String, values: Array, first: int, end: int) -> void:
	for k in range(first, end):
		line += " " + _in_full(values[k])
	_write_line(line + " ;")


func _write_line(line: String) -> void:
	if typeof(_write) == TYPE_OBJECT:
		_write.call_func(line)
	else:
		_write.call(line)


# The nearest number, or NAN. Godot's own to_float can be out in the last digits.
static func _number(word: String) -> float:
	if word == "inf" or word == "-inf":
		return INF if word == "inf" else -INF
	if not word.to_lower().is_valid_float():
		return NAN
	var pieces: Array = Array((word.to_lower().lstrip("+-") + "e0").split("e"))
	var halves: Array = Array((pieces[0] + ".").split("."))
	var digits: String = (halves[0] + halves[1]).lstrip("0")
	var kept: String = digits.substr(0, 18).rstrip("0")
	var tens: int = pieces[1].to_int() - halves[1].length() + digits.length() - kept.length()
	var x: float = INF if tens > 400 and kept != "" else 0.0
	if kept != "" and abs(tens) <= 400:
		# Scale it to a whole number of 58 bits, which is odd if any fraction was dropped.
		var twos: int = 57 - int(floor((log(_whole(kept) * 1.0) + tens * log(10.0)) / log(2.0)))
		digits = _scaled(_whole(kept), twos)
		var point: int = digits.length() + tens + (twos if twos < 0 else 0)
		var has_fraction: bool = digits.rstrip("0").length() > point
		var bits: int = _whole((digits + "0".repeat(18)).substr(0, point)) | int(has_fraction)
		var half: float = floor(twos * 0.5)
		x = bits * 1.0 * pow(2.0, -half) * pow(2.0, half - twos)
	return -x if word.begins_with("-") else x


# Godot 3's own to_int has only 32 bits.
static func _whole(digits: String) -> int:
	var whole: int = 0
	for digit in digits:
		whole = whole * 10 + digit.to_int()
	return whole


# Enough digits to give back every bit, which Godot's own formats do not print.
static func _in_full(x: float) -> String:
	if is_nan(x) or is_inf(x):
		return "nan" if is_nan(x) else ("inf" if x > 0.0 else "-inf")
	var minus: String = "-" if x < 0.0 or (x == 0.0 and atan2(x, -1.0) < 0.0) else ""
	var size: float = abs(x)
	if size == floor(size) and size < 1e15:
		return minus + str(int(size))
	var digits: String = ""
	var point: int = 0
	if size < 1e9 and floor(size * 1e6 + 0.5) / 1e6 == size:
		digits = str(int(size * 1e6 + 0.5))
		point = digits.length() - 6
	else:
		var twos: int = int(floor(log(size) / log(2.0))) - 54  # so that size / 2^twos is whole
		var half: float = floor(twos * 0.5)
		digits = _scaled(int(size * pow(2.0, -half) * pow(2.0, half - twos)), twos)
		point = digits.length() + (twos if twos < 0 else 0)
	digits = digits.substr(0, 18).rstrip("0")
	if point > 0 and point < digits.length():
		return minus + digits.insert(point, ".")
	if point <= 0 and point > -4:
		return minus + "0." + "0".repeat(-point) + digits
	return minus + digits.insert(1, "." if digits.length() > 1 else "") + "e" + str(point - 1)


# The digits of whole * 2^twos, in which 2^-n is 5^n / 10^n. It multiplies in groups of nine.
static func _scaled(whole: int, twos: int) -> String:
	var groups: Array = [whole % 1000000000, (whole - whole % 1000000000) / 1000000000]
	var left: int = twos if twos > 0 else -twos
	while left > 0:
		var power: int = left if left < 12 else 12
		var factor: int = int(pow(2.0 if twos > 0 else 5.0, power) + 0.5)
		var carry: int = 0
		var k: int = 0
		while k < groups.size() or carry > 0:
			if k == groups.size():
				groups.append(0)
			var product: int = groups[k] * factor + carry
			groups[k] = product % 1000000000
			carry = (product - groups[k]) / 1000000000
			k += 1
		left -= power
	var digits: String = ""
	for group in groups:
		digits = "%09d" % group + digits
	return digits.lstrip("0")
"""


def constants(out: Emitter) -> str:
    table = Table(out)

    def column(row: Row) -> str:
        limits = f', "low": {row.low}, "high": {row.high}' * row.is_limited
        options = f', "options": {table.listed(row.options, "[", "]")}' * bool(row.options)
        return f'{{"key": "{row.kind} {row.name}", "initial": {row.initial}{limits}{options}}},'

    return table.fill(
        _CONSTANTS,
        columns=map(column, table.rows),
        machines=[
            f'{{"prefix": "memory {m.prefix}", "first": {m.first}, "end": {m.end}, '
            f'"adds_to_one": {m.adds_to_one}}},'
            for m in table.machines
        ],
    )


def code(out: Emitter) -> str:
    table = Table(out)
    return table.fill(
        _CODE,
        getters=[f"{getter}," for getter in table.getters()],
        values="values" if table.setters() else "_none",
        setters=table.setters() or "pass",
    )
