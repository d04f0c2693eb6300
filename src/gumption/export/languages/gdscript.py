"""GDScript, in the forms that Godot 3 and Godot 4 share."""

from __future__ import annotations

from gumption.export import actions
from gumption.export.checks import input_options
from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs, rows
from gumption.export.interface import Field
from gumption.export.languages import godot_numbers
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
    TERNARY,
    Form,
    Naming,
    Syntax,
    call,
    logic,
    maths,
    prefix,
    utf16_escapes,
)
from gumption.export.teams import Team
from gumption.portable.spelling import is_misspelling

_KEYWORDS = """
    abstract and as assert await bool break breakpoint case class class_name const continue do elif
    else enum export extends false float for func get if in int is master mastersync match namespace
    not null onready or pass preload puppet puppetsync remote remotesync return self set setget
    signal slave static super switch sync tool trait true var void when while yield INF NAN PI TAU
"""
# Godot 3 takes the name of any built-in function for a keyword, and Godot 4 warns of them.
_LIBRARY = """
    (abs|ceil|clamp|floor|lerp|max|min|round|sign|snapped|wrap)[fi]? a?(cos|sin|tan)h? atan2 char
    angle_difference bytes2var cartesian2polar convert db2linear db_to_linear decimals dectime
    deep_equal deg2rad deg_to_rad dict2inst ease exp fmod f?posmod funcref get_stack hash inst2dict
    instance_from_id inverse_lerp is_equal_approx is_finite is_inf is_instance_valid is_nan is_same
    is_zero_approx len lerp_angle linear2db linear_to_db load log move_toward nearest_po2 ord
    parse_json pingpong polar2cartesian pow print(err|raw|s|t|_debug|_stack)? push_error
    push_warning rad2deg rad_to_deg rand(_range|_seed|f|i|omize) range range_lerp remap seed
    smoothstep sqrt step_decimals stepify str str2var to_json type_exists typeof validate_json
    var2bytes var2str weakref call connect free notification reference script
    property_list_changed script_changed RID AABB
"""
_OWN = r"inputs params memory outputs dt step reset"

SYNTAX = Syntax(
    operations={
        **C_FAMILY,
        **maths(str),
        **logic("and", "or", prefix("not ", COMPARISON)),
        "select": Form("{1} if {0} else {2}", TERNARY, (OR, OR, OR)),
        "min": Form("{0} if {0} < {1} else {1}", TERNARY),
        "max": Form("{0} if {0} > {1} else {1}", TERNARY),
        "clamp": call("_clamp", 3),
        "div": call("_divide", 2),
        "plain_div": C_FAMILY["div"],
        "asin": call("_asin"),
        "acos": call("_acos"),
        "is_nan": call("is_nan"),
        "unfit_degree": Form("not _is_degree({0})", COMPARISON),
        "option_index": Form("_option_index({0}, _INPUT_OPTIONS[{1}])"),
        "given_choice": Form("float(_option_index({0}, _INPUT_OPTIONS[{1}]))"),
        "given_number": call("_as_number"),
        "or_default": call("_or_default", 2),
        "item_field": Form('{0}.get("{1}")'),  # of a Dictionary or of an Object
        "is_misspelt": Form('{0}.get("{1}") == null and _is_misspelt_in({0}, "{1}", {2})', AND),
        "length": Form("{0}.size()"),
        "new_numbers": Form("_zeros({0}, 0.0)"),
        "new_ints": Form("_zeros({0}, 0)"),
        "new_list": Form("[]"),
        "from_degree": call("float"),
        "from_choice": call("float"),
        "from_counter": Form("{0} * 1.0", PRODUCT, (ATOM,)),  # Godot 3's float keeps 7 digits
        "to_choice": call("int"),
        "to_index": call("int"),
        "is_same": C_FAMILY["eq"],
        "number_in": call("_number"),
        "number_text": Form("_in_full({1})"),
        "code_at": Form("_CODES.get({0}.substr({1}, 1), 127)", ATOM, (ATOM, TERNARY)),
    },
    helpers={
        "unfit_degree": """
static func _is_degree(x) -> bool:
	return x is bool or x is int or (x is float and not is_nan(x))""",
        "given_number": """
static func _as_number(x) -> float:
	if x is bool:
		return float(x)
	return x * 1.0 if x is int or x is float else NAN""",
        "is_misspelt": """
static func _is_misspelt_in(item, name: String, field: String) -> bool:
	if item is Dictionary:
		var verdicts: Dictionary = _SPELLINGS[field]
		for key in item:
			if verdicts[str(key)] if verdicts.has(str(key)) else _is_misspelling(str(key), name):
				return true
	return false""",
        "or_default": """
static func _or_default(x, otherwise):
	return otherwise if x == null else x""",
        "new_numbers new_ints": """
static func _zeros(count: int, zero) -> Array:
	var array: Array = []
	for _k in range(count):
		array.append(zero)
	return array""",
        "option_index given_choice": """
# An option may be given by name.
static func _option_index(x, options: Array) -> int:
	if x is int or x is float:
		return int(x) if x >= 0 and x < options.size() and x == int(x) else -1
	return options.find(str(x))""",
        "clamp": """
# Godot 3's own clamp, min and max keep only seven digits.
static func _clamp(x: float, low: float, high: float) -> float:
	return (x if x < high else high) if x > low else low""",
        "div": """
# Godot 3 stops at a division by zero.
static func _divide(a: float, b: float) -> float:
	return a / b if b != 0.0 else a * pow(b, -1.0)""",
        **{
            name: f"""
# Godot 4 would clamp x.
static func _{name}(x: float) -> float:
	return {name}(x) if abs(x) <= 1.0 else NAN"""
            for name in ("asin", "acos")
        },
    },
    infinity="INF",
    nan="NAN",
    literal=godot_numbers.literal,
    escapes=lambda char: char if char > "\uffff" else utf16_escapes(char),
    types={
        "number": "float",
        "flag": "bool",
        "int": "int",
        "str": "String",
        "None": "void",
        "record": "Dictionary",
        "array": "Array",
    },
    locals=Naming(snake_case),
    fields=Naming(snake_case),
    choices=Naming(pascal_case, "{name}_choice"),  # no class of Godot's ends so
    options=Naming(upper_case),
    has_free_keys=True,
    keywords=any_of(_KEYWORDS + _LIBRARY),
    reserved=any_of(_OWN),
    members="save|record|pinned|scratch|started|cancelled|finish",
    field="{section}.{name}",
    table="_TABLE_{number}",
    constant="var {name}: {type} = {value}",
    variable="var {name}: {type} = {value}",
    assignment="{name} = {value}",
    condition="if {value}:",
    loop="for {name} in range({start}, {stop}):",
    countdown="for {name} in range({start}, {stop}, -1):",
    refusal="return _reported({message})",
    success='return ""',
    routines=Naming(snake_case),
    records=Naming(pascal_case),
    constants=Naming(upper_case),
    declarator="{name}: {type}",
    function="static func {name}({parameters}) -> {type}:",
    local="var {declarator} = {value}",
    else_if="elif {value}:",
    otherwise="else:",
    repeat="while {value}:",
    next_pass="continue",
    terminator="",
    field_value='"{name}": {value}',
    record_literal="{{{fields}}}",
    record_constant="const $name = {\n\t$items\n}",
    arrays={"any": "const $name = [\n\t$items\n]"},
    end="",
    comment="# {text}",
    indent="\t",
    continuation=" \\",
    max_locals=500,  # they live on the thread's stack
    max_operations=10_000,
    part="_part_{number}(dt)",
    shared="_work[{number}]",
)

_METHODS = r"""
var _seed: int = 0
var _recorder = null


# Agents draw the same random numbers only if they are given the same seed.
func _init(random_seed = null) -> void:
	$work
	$allocations
	if random_seed == null:
		var script_itself = get_script()  # Godot 3 has no static variables
		var made: int = script_itself.get_meta("made") if script_itself.has_meta("made") else 0
		script_itself.set_meta("made", made + 1)
		_seed = made << 32
	reset(random_seed)


# Forgets everything, and starts its random numbers again.
func reset(random_seed = null) -> void:
	if random_seed != null:
		_seed = random_seed
	$memory


# Sets the outputs from the inputs, dt seconds after the last step.
# Returns "", or else what is wrong, and then nothing has changed.
func $step_name($dt) -> String:
	$checks
	if _recorder != null:
		if _recorder.edition != $edition:  # the script has been reloaded
			record(_recorder.write)
		_get_state(_recorder.row)

	$step

	if _recorder != null:
		_record_step(_recorder, dt)
	return ""


# Its memory, and the params that have been changed, as text for load.
func save() -> String:
	var pins: Array = _new_array()
	$get_pins
	var output: Dictionary = {"line": "", "write": null}
	_reported(_write_save(_LAYOUT, output, _get_state(_new_array()), pins))
	return output.line


# Goes back to a save, even one from an earlier edit of the brain.
# Returns "", or else what is wrong with the text, and then nothing has changed.
func load(text: String) -> String:
	var values: Array = _get_state(_new_array())
	var pins: Array = _new_array()
	var problem: String = _load_save(_LAYOUT, _words_of(text), values, pins)
	if problem != "":
		return _reported(problem)
	$set_state
	return ""


# Hands write each line of a recording from now on, without its line end. With null, it stops.
# It is a Callable, or in Godot 3 a FuncRef.
func record(write) -> void:
	_recorder = null
	if write != null:
		_recorder = {"line": "", "write": write, "edition": $edition, "is_first": true}
		_recorder["tables"] = {}
		for key in ["row", "results", "left"]:
			_recorder[key] = _new_array()
		_write_header(_recorder, _LAYOUT)


static func _reported(problem: String) -> String:
	if problem != "":
		push_error(problem)
	return problem
"""

_SAVING = r"""
# Saves and recordings.


static func _new_array() -> Array:
	var array: Array = []
	array.resize($count)
	return array


func _get_state(values: Array) -> Array:
	$get_state
	return values


func _record_step(recorder: Dictionary, dt: float) -> void:
	var values: Array = recorder.row
	var results: Array = recorder.results
	$get_step
	_write_step(recorder, _SIZES, 0.0, values, results, recorder.left, recorder.is_first)
	recorder.is_first = false


static func _put(output: Dictionary, text: String) -> void:
	output.line += text


static func _end_line(output: Dictionary) -> void:
	if output.write == null:
		output.line += "\n"
		return
	if typeof(output.write) == TYPE_OBJECT:
		output.write.call_func(output.line)
	else:
		output.write.call(output.line)
	output.line = ""


static func _words_of(text: String) -> Dictionary:
	for space in ["\n", "\r", "\t", char(0xFEFF)]:
		text = text.replace(space, " ")
	return {"all": Array(text.split(" ", false))}


static func _word_at(words: Dictionary, k: int) -> String:
	return words.all[k] if k < words.all.size() else ""
"""

_TABLES = """
static func _record_table(recorder: Dictionary, k: int, table: Array, size: int) -> void:
	var seen: Array = recorder.tables.get(k, [])
	var seen_size: int = seen.size()
	seen.resize(size)
	_write_table(recorder, k, table, size, seen, seen_size)
	recorder.tables[k] = seen
"""

_ACTIONS = """
# The arguments of an action that began in the last step, as a Dictionary, or else null.
func started(action: String):
	$started
	push_error($unknown)
	return null


# Whether the last step interrupted it.
func cancelled(action: String) -> bool:
	$cancelled
	push_error($unknown)
	return false


# Answers a running action, which succeeds or fails in the next step. Returns "", or what is wrong.
func finish(action: String, ok: bool = true) -> String:
	$finish
	return _reported($unknown)
"""

_TEAM = """
class TeamInputs:
	$lists


# Steps its members, and settles their shared memory and their claims.
# Each method returns "", or else what is wrong.
class Team:
	var inputs: TeamInputs = TeamInputs.new()
	var members: Array = []  # of two who tie, the earlier wins
	var has_stepped: bool = false
	var teams: Dictionary = {}
	$storage

	func add(agent) -> String:
		return agent._join(self, agent)

	# Its claims are free in the next step.
	func remove(agent) -> String:
		if not members.has(agent):
			return agent._reported("the agent is not in this team")
		members.erase(agent)
		agent.scratch.in_team = false
		return ""

	# If any member's step is refused, none steps.
	func step($dt) -> String:
		return members[0]._step_team(self, dt) if members.size() > 0 else ""
"""

_ALONE = """
if _alone == null:
	_alone = Team.new()
_alone.has_stepped = false
var problem: String = _alone.add(self)
if problem == "":
	problem = _alone.step(dt)
	_alone.remove(self)
return problem
"""
_NEVER_ALONE = """return _reported("a shared list is among a team's inputs, so step a team")"""

_MEMBER = """
var _alone = null


# Steps an agent that is in no team, as a team of one.
func step($dt) -> String:
	$alone


func _check(dt: float) -> String:
	$member_checks
	return ""


static func _join(team, agent) -> String:
	$join
	team.members.append(agent)
	return ""


static func _step_team(team, dt: float) -> String:
	for agent in team.members:
		var problem: String = agent._check(dt)
		if problem != "":
			return problem
	$preparation
	_settle(team)
	$trials
	for nth in range(team.members.size()):
		$lend
		var problem: String = team.members[nth]._step(dt)
		if problem != "":
			return problem
	_settle(team)
	return ""


static func _settle(team) -> void:
	$settle
"""

_TRIAL = """var fault: String = team.members[nth]._step(dt)
if fault != "":
	return fault"""

_SEEDING = """
var mixed: int = (_seed + 1) * -0x61C8864680B583EB  # SplitMix64
mixed = (mixed ^ _shifted(mixed, 30)) * -0x40A7B892E31B1A47
mixed = (mixed ^ _shifted(mixed, 27)) * -0x6B2FB644ECCEEE15
mixed = mixed ^ _shifted(mixed, 31)
$first = 1.0 + _shifted(mixed, 32) % 2147483562
$second = 1.0 + (mixed & 0xFFFFFFFF) % 2147483398
"""

_SHIFTED = """
# A shift to the right that takes the bits as unsigned.
static func _shifted(bits: int, places: int) -> int:
	return ((bits & 0x7FFFFFFFFFFFFFFF) >> places) | (int(bits < 0) << (63 - places))
"""

_MAIN = r"""
# Takes a step of 1/60 s for each line of inputs, and prints the outputs.
func _initialize() -> void:
	var options: Array = [$options]
	var lines: Array = Array(_standard_input().split("\n"))
	if lines.back() == "":
		lines.pop_back()
	for line in range(lines.size()):
		var row: Array = []
		for word in lines[line].replace("\t", " ").strip_edges().split(" ", false):
			row.append(_number(word))
		if row.size() == 0 and options.size() > 0:
			continue
		if not _is_valid(row, options):
			printerr("line ", line + 1, ": $error")
			quit(1)
			return
		$reading
		if step(1.0 / 60.0) != "":
			quit(1)
			return
		var results: Array = [
			$results
		]
		var text: String = ""
		for x in results:
			text += " " + _in_full(x)
		print(text.strip_edges())
	quit()


# Before Godot 4.4, only a child process can read all of it.
static func _standard_input() -> String:
	if OS.has_method("read_buffer_from_stdin"):
		var bytes = OS.call("read_buffer_from_stdin", 1)  # on Windows, a longer read may be padded
		var size: int = 0
		while bytes.size() > size:
			size = bytes.size()
			bytes.append_array(OS.call("read_buffer_from_stdin", 1))
		return bytes.get_string_from_utf8()
	var output: Array = []
	var copy: Array = ["findstr", ["^"]] if OS.get_name() == "Windows" else ["cat", []]
	var is_godot_3: bool = Engine.get_version_info().major < 4
	OS.callv("execute", copy + ([true, output] if is_godot_3 else [output]))
	return str(output[0])


static func _is_valid(row: Array, options: Array) -> bool:
	for k in range(min(row.size(), options.size())):
		var x: float = row[k]
		if is_nan(x) or (options[k] > 0 and not (x >= 0 and x < options[k] and x == floor(x))):
			return false
	return row.size() == options.size()
"""


def write_file(out: Emitter, main: bool) -> str:
    def block(head: str, body: list[str], end: str = "") -> str:
        return out.fill("$head\n\t$body\n$end", head=head, body=body, end=end)

    usage = [
        f'var agent = preload("res://{out.prefix}.gd").new()',
        "agent.step(dt)",
    ]
    saving = Saving(out, *([is_misspelling] if out.interface.lists else []))
    slots = saving.slots() | {"dt": "dt: float" if out.uses_dt else "dt: float = 0.0"}
    team = _team(out, saving.team, slots) if saving.team else ("", "")
    types = {section: f"{section.removesuffix('s').title()}Values" for section in out.sections}
    memory = out.initializers("memory")
    if state := out.random_state():
        memory.append(out.fill(_SEEDING, **state))
    members = [f"var {section}: {name} = {name}.new()" for section, name in types.items()]
    if out.shared:
        members.append("var _work: Array = []  # between parts")
    codes = (f"{out.quoted(chr(code))}: {code}" for code in range(33, 127))
    declarations = paragraphs(
        out.header(usage),
        main and "extends SceneTree",
        *(
            block(f"enum {out.name(c)} {{", [f"{o}," for o in out.options(c)], "}")
            for c in out.choices
        ),
        *(block(f"const _TABLE_{k} = [", lines, "]") for k, lines in out.tables()),
        block("const _INPUT_OPTIONS = {", input_options(out, "{name}: [{options}],"), "}"),
        bool(out.interface.lists)
        and block("const _SPELLINGS = {", spellings(out, "{name}: {{{keys}}},", "{}: {}"), "}"),
        "# For saves and recordings. Godot 3 and 4 share no way to get a letter's code.",
        block("const _CODES = {", rows(['"": 0', *codes]), "}"),
        *saving.constants,
    )
    text = paragraphs(
        declarations,
        *(
            block(f"class {types[s]}:", [_field(out, f) for f in fields])
            for s, fields in out.sections.items()
        ),
        team[0],
        "\n".join(members),
        out.fill(
            _METHODS,
            work=f"_work.resize({len(out.shared)})" if out.shared else "",
            memory=memory,
            allocations=out.allocations(),
            step_name="_step" if saving.team else "step",
            **slots,
        ),
        bool(out.interface.actions)
        and out.fill(_ACTIONS, **actions.by_name(out, nothing="null", finished='""')),
        team[1],
        *(block(f"func _part_{k}(dt: float) -> void:", lines) for k, lines in out.parts()),
        *out.helpers(),
        bool(state) and _SHIFTED,
        out.fill(_SAVING, **slots),
        bool(out.interface.tables) and _TABLES,
        *saving.functions,
        godot_numbers.CONVERSIONS,
        main and out.fill(_MAIN, **out.main_values()),
        gap=2,
    )
    return text + "\n"


def _team(out: Emitter, team: Team, slots: dict[str, str | list[str]]) -> tuple[str, str]:
    """Its classes, and the functions that they call, since those cannot see the script's own."""
    preparation = team.preparation()
    classes = out.fill(
        _TEAM,
        lists=[_field(out, items.field) for items in team.lists] or "pass",
        storage=[f"var {array.name}: Array = []" for array in team.storage],
        **slots,
    )
    alone = _NEVER_ALONE if team.lists else _ALONE.strip()
    return classes, out.fill(
        _MEMBER,
        preparation=preparation,
        trials=team.trials(_TRIAL),
        alone=alone,
        **team.slots,
        **slots,
    )


def _field(out: Emitter, field: Field) -> str:
    """Among the inputs, a degree may be given as a bool and an option by name."""
    if field.is_compound:
        return out.with_comment(f"var {out.name(field)}: Array = []", field)
    kind = {"degree": "", "choice": ": int", "flag": ": bool", "number": ": float"}[field.kind]
    if field.choice and field.section == "inputs":
        kind = ""
    return out.with_comment(f"var {out.name(field)}{kind} = {out.initial(field)}", field)
