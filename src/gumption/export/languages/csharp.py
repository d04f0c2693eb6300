"""C# 6 with no unsafe code, which suits Unity, Godot's .NET edition and MonoGame.

A brain's choice may be called `String` or `Action`, so the library's types are named in full.
"""

from __future__ import annotations

from math import isnan

from gumption.export.actions import action_slots, arguments_of
from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.interface import Action, Field, Items
from gumption.export.names import Namespace, any_of, camel_case, pascal_case
from gumption.export.saving import Saving
from gumption.export.syntax import (
    C_FAMILY,
    CASTS,
    PRODUCT,
    Form,
    Naming,
    Syntax,
    call,
    infix,
    maths,
)
from gumption.export.teams import Team

_KEYWORDS = """
    abstract as async await base bool break byte case catch char checked class const continue
    decimal default delegate do double dynamic else enum event explicit extern false finally fixed
    float for foreach goto if implicit in int interface internal is lock long nameof namespace new
    null object operator out override params private protected public readonly ref return sbyte
    sealed short sizeof stackalloc static string struct switch this throw true try typeof uint ulong
    unchecked unsafe ushort using var virtual void volatile while yield
"""
_LIBRARY = """
    Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString
    Array Console CultureInfo Math NumberStyles Serializable(Attribute)? StringSplitOptions System
"""
_OWN = r"""
    $Brain (Input|Param|Pinned|Memory|Output)Values Inputs Params Memory Outputs Degree Reset Step
    Main Lesser Greater Clamp Raise ReadRow RunRow Table\d+ Part\d+ dt work
"""
_MEMBERS = """
    Save Load Record Pinned Edition FileParams OnBeforeSerialize OnAfterDeserialize UnityEngine
    Scratch ScratchValues TeamInputs
"""

SYNTAX = Syntax(
    operations={
        **C_FAMILY,
        **CASTS,
        **maths(lambda name: f"Math.{name.title()}"),
        "min": call("Lesser", 2),
        "max": call("Greater", 2),
        "clamp": call("Clamp", 3),
        "pow": call("Raise", 2),
        "fmod": infix("%", PRODUCT),
        "is_nan": call("double.IsNaN"),
        "unfit_degree": Form("double.IsNaN({0}.Value)"),
        "given_degree": Form("{0}.Value"),
        "length": Form("{0}.Count"),
        "room": Form("{0}.Length"),
        "new_numbers": Form("new double[{0}]"),
        "new_ints": Form("new int[{0}]"),
        "new_list": Form("new System.Collections.Generic.List<{0}>()"),
        "from_degree": Form("{0}.Value"),
        "is_same": C_FAMILY["eq"],
    },
    helpers={
        "min clamp": "private static double Lesser(double a, double b) => a < b ? a : b;",
        "max clamp": "private static double Greater(double a, double b) => a > b ? a : b;",
        "clamp": "private static double Clamp(double x, double low, double high) =>\n"
        "    Lesser(Greater(x, low), high);",
        "pow": """
// Some runtimes give NaN where IEEE 754 gives 1.
private static double Raise(double x, double y) =>
    x == 1.0 || y == 0.0 || (x == -1.0 && double.IsInfinity(y)) ? 1.0 : Math.Pow(x, y);""",
    },
    infinity="double.PositiveInfinity",
    nan="double.NaN",
    no_option="({choice})(-1)",
    types={
        "number": "double",
        "degree": "Degree",
        "flag": "bool",
        "int": "int",
        "str": "string",
        "None": "void",
        "record": "{0}",
        "array": "{0}[]",
        "list": "System.Collections.Generic.List<{0}>",
    },
    locals=Naming(camel_case),
    fields=Naming(pascal_case),
    choices=Naming(pascal_case),
    options=Naming(pascal_case),
    keywords=any_of(_KEYWORDS),
    reserved=any_of(_LIBRARY + _OWN),
    members=any_of(_MEMBERS),
    field="{Section}.{name}",
    table="Table{number}",
    constant="{type} {name} = {value};",
    variable="{type} {name} = {value};",
    condition="if ({value})\n{{",
    loop="for (int {name} = {start}; {name} < {stop}; {name}++)\n{{",
    countdown="for (int {name} = {start}; {name} > {stop}; {name}--)\n{{",
    refusal="throw new System.InvalidOperationException({message});",
    routines=Naming(pascal_case),
    records=Naming(pascal_case),
    constants=Naming(camel_case),
    function="private static {declarator}({parameters})\n{{",
    else_if="}}\nelse if ({value})\n{{",
    otherwise="}\nelse\n{",
    repeat="while ({value})\n{{",
    record="internal sealed class $name\n{\n    $fields\n}",
    record_field="public {declarator};",
    field_value="{name} = {value}",
    record_literal="new {type} {{ {fields} }}",
    record_constant="private static readonly $type $name = new $type\n{\n    $items\n};",
    arrays={"any": "private static readonly $type[] $name =\n{\n    $items\n};"},
    max_locals=1000,  # .NET stops optimising a method not far above these
    max_operations=10_000,
    part="Part{number}(dt);",
    shared="work[{number}]",
)

_BLOCK = """
$head
{
    $body
}
"""

_DEGREE = """
/// <summary>How true something is, from 0 to 1. Assign it a bool or a number.</summary>
[Serializable]
public struct Degree
{
    public double Value;

    public static implicit operator Degree(double value) => new Degree { Value = value };
    public static implicit operator Degree(bool value) => value ? 1.0 : 0.0;
}
"""

_METHODS = r"""
// An engine that stores this object, as Unity does in a scene, stores these with it. They tell a
// later export which params were only the brain's own values, and should follow its edits.
#if UNITY_5_3_OR_NEWER
[UnityEngine.HideInInspector]
#endif
public int Edition = $edition;
$file_params

private static long _unseeded = -1;
private long _seed;
[System.NonSerialized] private _Recorder _recorder;

/// <summary>An agent with random numbers of its own.</summary>
public $Brain() : this(System.Threading.Interlocked.Increment(ref _unseeded) << 32) { }

/// <summary>Agents with the same seed draw the same random numbers.</summary>
public $Brain(long seed)
{
    $params
    _Clear();
    Reset(seed);
}

/// <summary>Forgets everything, and starts its random numbers again.</summary>
public void Reset() => Reset(_seed);

/// <summary>Forgets everything, and takes another seed.</summary>
public void Reset(long seed)
{
    _seed = seed;
    $memory
}

/// <summary>Sets the outputs from the inputs, dt seconds after the last step.</summary>
/// <exception cref="System.InvalidOperationException">Nothing has changed.</exception>
$step_name($dt)
{
    if (Edition != $edition) _FollowTheFile();
    $checks
    if (_recorder != null) _GetState(_recorder.Values);

    $step

    if (_recorder != null) _RecordStep(_recorder, dt);
}

/// <summary>Its memory, and the params that have been changed, as text for Load.</summary>
public string Save()
{
    if (Edition != $edition) _FollowTheFile();
    var pins = new bool[$count];
    $get_pins
    var output = new _Output();
    string problem = _WriteSave(_layout, output, _GetState(new double[$count]), pins);
    if (problem != "") throw new System.InvalidOperationException(problem);
    return output.Text.ToString();
}

/// <summary>Goes back to a save, even one from an earlier edit of the brain.</summary>
/// <exception cref="System.FormatException">The text is unfit, and nothing has changed.</exception>
public void Load(string text)
{
    if (Edition != $edition) _FollowTheFile();
    double[] values = _GetState(new double[$count]);
    var pins = new bool[$count];
    string problem = _LoadSave(_layout, new _Words(text ?? ""), values, pins);
    if (problem != "") throw new System.FormatException(problem);
    $set_state
}

/// <summary>Hands write each line of a recording, without its line end. Null stops it.</summary>
public void Record(System.Action<string> write)
{
    _recorder = write == null ? null : new _Recorder { Write = write };
    if (write != null) _WriteHeader(_recorder, _layout);
}

#if UNITY_5_3_OR_NEWER
public void OnBeforeSerialize() { }

public void OnAfterDeserialize()
{
    if (Edition == $edition) return;
    _FollowTheFile();
    _Clear();
    Reset();
}
#endif

private void _Clear()
{
    $initializers
}

private void _FollowTheFile()
{
    $following
    Edition = $edition;
}
"""

_FILE_PARAMS = """
#if UNITY_5_3_OR_NEWER
[UnityEngine.HideInInspector]
#endif
public ParamValues FileParams;
"""

_FOLLOWING = (
    "if (!Pinned.{name} && Params.{name} == FileParams.{name}) Params.{name} = {value};\n"
    "FileParams.{name} = {value};"
)

_CLASS = """
[Serializable]
public sealed class $Brain
#if UNITY_5_3_OR_NEWER
    : UnityEngine.ISerializationCallbackReceiver
#endif
"""

_SAVING = r"""
// Saves and recordings.

private double[] _GetState(double[] values)
{
    $get_state
    return values;
}

private void _RecordStep(_Recorder recorder, double dt)
{
    double[] values = recorder.Values, results = recorder.Results;
    $get_step
    _WriteStep(recorder, _sizes, 0.0, values, results, recorder.Left, recorder.IsFirst);
    recorder.IsFirst = false;
}

private class _Output
{
    public readonly System.Text.StringBuilder Text = new System.Text.StringBuilder(256);
    public System.Action<string> Write; // of each line; without it, they stay in the text
}

private sealed class _Recorder : _Output
{
    public readonly double[] Values = new double[$count], Results = new double[$count];
    public readonly double[] Left = new double[$count];
    public readonly double[][] Tables = new double[$tables][]; // as they were last written
    public readonly int[] TableSizes = new int[$tables];
    public bool IsFirst = true;
}

private static void _Put(_Output output, string text) => output.Text.Append(text);

private static void _EndLine(_Output output)
{
    if (output.Write == null)
    {
        output.Text.Append('\n');
        return;
    }
    string line = output.Text.ToString();
    output.Text.Length = 0;
    output.Write(line);
}

private static string _NumberText(_Output output, double x)
{
    if (double.IsNaN(x)) return "nan";
    if (x < 0 || (x == 0 && 1 / x < 0)) return "-" + _NumberText(output, Math.Abs(x));
    if (double.IsInfinity(x)) return "inf";
    if (x < 1e15 && x == Math.Floor(x)) return ((long)x).ToString(CultureInfo.InvariantCulture);
    string text = x.ToString("G15", CultureInfo.InvariantCulture);
    if (_NumberIn(text) != x)
        text = x.ToString("G17", CultureInfo.InvariantCulture);
    return text.ToLowerInvariant();
}

private static double _NumberIn(string word)
{
    double x;
    string size = word.TrimStart('-'); // some runtimes lose the sign of a zero
    if (!double.TryParse(size, NumberStyles.Float, CultureInfo.InvariantCulture, out x))
        x = size == "inf" ? double.PositiveInfinity : double.NaN;
    return size == word ? x : -x;
}

private struct _Words
{
    private static readonly char[] Spaces = { ' ', '\n', '\r', '\t', '\0', '\uFEFF' };
    public readonly string[] All;

    public _Words(string text) { All = text.Split(Spaces, StringSplitOptions.RemoveEmptyEntries); }
}

private static string _WordAt(_Words words, int k) => k < words.All.Length ? words.All[k] : "";

private static int _CodeAt(string text, int at) => at < text.Length ? text[at] : 0;

$records

$portable
"""

_TABLES = """
private static void _RecordTable(_Recorder recorder, int k, double[] table, int size)
{
    if ((recorder.Tables[k]?.Length ?? -1) < size) Array.Resize(ref recorder.Tables[k], 2 * size);
    _WriteTable(recorder, k, table, size, recorder.Tables[k], recorder.TableSizes[k]);
    recorder.TableSizes[k] = size;
}
"""

_ITEM = """
public struct $type
{
    $fields

    public $type($parameters)
    {
        $assignments
    }
}
"""

_ACTION = """
public struct $type
{
    $fields
}

/// <summary>Its arguments if it began in the last step, and else null.</summary>
public $type? $Started()
{
    if ($started) return new $type { $arguments };
    return null;
}

/// <summary>Whether the last step interrupted it.</summary>
public bool $Cancelled() => $cancelled;

/// <summary>Answers it while it runs. It succeeds or fails in the next step.</summary>
public void $Finish(bool ok = true)
{
    $finish
}
"""

_ALONE = """
_alone = _alone ?? new $Team();
_alone.HasStepped = false;
_alone.Add(this);
try { _alone.Step(dt); }
finally { _alone.Remove(this); }
"""
_NEVER_ALONE = """
throw new System.InvalidOperationException(
    "a shared list is among a team's inputs, so step a team");
"""

_TEAM = """
[System.NonSerialized] internal $Team _alone;

/// <summary>Steps an agent that is in no team, as a team of one.</summary>
public void Step($dt)
{
    $alone
}

private void _Check(double dt)
{
    if (Edition != $edition) _FollowTheFile();
    $member_checks
}

public sealed class TeamInputs
{
    $lists
}

/// <summary>Steps its members, and settles their shared memory and their claims.</summary>
public sealed class $Team
{
    public readonly TeamInputs Inputs = new TeamInputs();
    internal readonly System.Collections.Generic.List<$Brain> Members =
        new System.Collections.Generic.List<$Brain>();
    internal bool HasStepped;
    private readonly $teams_type Teams = new $teams_type();
    $storage

    /// <summary>Of two members who tie, the one that was added first wins.</summary>
    public $Brain Add($Brain agent)
    {
        var team = this;
        $join
        Members.Add(agent);
        return agent;
    }

    /// <summary>Its claims are free in the next step.</summary>
    public void Remove($Brain agent)
    {
        if (!Members.Remove(agent))
            throw new System.InvalidOperationException("the agent is not in this team");
        agent.Scratch.InTeam = false;
    }

    /// <summary>If any member's step is refused, none steps.</summary>
    public void Step($dt)
    {
        var team = this;
        foreach ($Brain agent in Members) agent._Check(dt);
        $preparation
        _Settle(team);
        $trials
        for (int nth = 0; nth < Members.Count; nth++)
        {
            $lend
            Members[nth]._Step(dt);
        }
        _Settle(team);
    }

    private static void _Settle($Team team)
    {
        $settle
    }
}
"""

_SEEDING = """
unchecked
{
    ulong mixed = ((ulong)seed + 1) * 0x9E3779B97F4A7C15; // SplitMix64
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    mixed ^= mixed >> 31;
    $first = 1 + (mixed >> 32) % 2147483562;
    $second = 1 + (mixed & 0xFFFFFFFF) % 2147483398;
}
"""

_MAIN = """
/// <summary>Takes a step of 1/60 s for each line of inputs, and prints the outputs.</summary>
public static int Main()
{
    int[] options = { $options };
    var agent = new $Brain(0);
    var row = new double[options.Length];
    string text;
    for (long line = 1; (text = Console.ReadLine()) != null; line++)
    {
        string[] words = text.Split((char[])null, StringSplitOptions.RemoveEmptyEntries);
        if (words.Length == 0 && row.Length > 0) continue;
        if (!ReadRow(words, options, row))
        {
            Console.Error.WriteLine("line " + line + ": $error");
            return 1;
        }
        string printed = string.Join(" ", Array.ConvertAll(
            agent.RunRow(row), x => x.ToString("G17", CultureInfo.InvariantCulture)));
        Console.WriteLine(printed.ToLowerInvariant().Replace("inity", ""));
    }
    return 0;
}

private static bool ReadRow(string[] words, int[] options, double[] row)
{
    if (words.Length != row.Length) return false;
    for (int k = 0; k < row.Length; k++)
    {
        string word = words[k].Replace("inf", "Infinity");
        var culture = CultureInfo.InvariantCulture;
        if (!double.TryParse(word, NumberStyles.Float, culture, out row[k])) return false;
        bool isIndex = row[k] >= 0 && row[k] < options[k] && row[k] == Math.Floor(row[k]);
        if (double.IsNaN(row[k]) || (options[k] > 0 && !isIndex)) return false;
    }
    return true;
}

private double[] RunRow(double[] row)
{
    $reading
    Step(1.0 / 60.0);
    return new double[]
    {
        $results
    };
}
"""


def write_file(out: Emitter, main: bool) -> str:
    def block(head: str, body: str | list[str], end: str = "") -> str:
        return out.fill(_BLOCK, head=head, body=body) + end

    saving = Saving(out)
    slots = saving.slots() | {"dt": "double dt" if out.uses_dt else "double dt = 0.0"}
    types = {section: f"{section.removesuffix('s').title()}Values" for section in out.sections}
    memory = out.initializers("memory")
    if state := out.random_state():
        memory.append(out.fill(_SEEDING, **state))
    params = {out.name(field): out.initial(field) for field in out.sections.get("params", ())}
    inputs = [*out.inputs, *(field for items in out.interface.lists for field in items.inputs)]
    work = f"private readonly double[] work = new double[{len(out.shared)}]; // between parts"
    members = paragraphs(
        *(block(f"public enum {out.name(c)}", ",\n".join(out.options(c))) for c in out.choices),
        any(field.kind == "degree" for field in inputs) and _DEGREE,
        *(_item(out, items) for items in out.interface.lists),
        *(
            block(
                f"[Serializable]\n{_access(section)} struct {types[section]}",
                [_field(out, field) for field in fields],
            )
            for section, fields in out.sections.items()
        ),
        "\n".join(f"{_access(s)} {name} {s.title()};" for s, name in types.items()),
        bool(out.shared) and work,
        out.fill(
            _METHODS,
            file_params=_FILE_PARAMS.strip() if params else "",
            params=[f"Params.{name} = FileParams.{name} = {x};" for name, x in params.items()],
            following=[_FOLLOWING.format(name=name, value=x) for name, x in params.items()],
            initializers=out.allocations() + out.initializers("inputs", "outputs", "scratch"),
            memory=memory,
            step_name="private void _Step" if saving.team else "public void Step",
            **slots,
        ),
        *(_action(out, action) for action in out.interface.actions),
        saving.team and _team(out, saving.team, slots),
        *(block(f"private void Part{k}(double dt)", lines) for k, lines in out.parts()),
        *out.helpers(),
        *(
            block(f"private static readonly double[] Table{k} =", rows, ";")
            for k, rows in out.tables()
        ),
        out.fill(
            _SAVING,
            tables=str(len(out.interface.tables)),
            records=paragraphs(*saving.records),
            portable=paragraphs(*saving.constants, *saving.functions),
            **slots,
        ),
        bool(out.interface.tables) and _TABLES,
        main and out.fill(_MAIN, **out.main_values()),
    )
    usage = [
        f"var agent = new {out.type_name}();",
        "agent.Step(dt);",
    ]
    text = paragraphs(
        out.header(usage),
        "using System;\nusing System.Globalization;",
        "#pragma warning disable 414, 649 // a brain may have no use for some fields",
        block(out.fill(_CLASS), members),
    )
    return text + "\n"


def _access(section: str) -> str:
    return "internal" if section == "scratch" else "public"


def _field(out: Emitter, field: Field, modifiers: str = "public") -> str:
    return out.with_comment(f"{modifiers} {out.type_of(field)} {out.name(field)};", field)


def _item(out: Emitter, items: Items) -> str:
    """Only its constructor can set an item's fields, so that none is forgotten."""
    required = [items.id, *(field for field in items.inputs if isnan(field.initial))]
    optional = [field for field in items.inputs if field not in required]
    names, parameters, assignments = Namespace(SYNTAX.keywords), [], []
    for field in required + optional:
        kind, name = out.type_of(field), names.claim(field.name, SYNTAX.locals)
        if field in required:
            parameters.append(f"{kind} {name}")
        elif field.kind == "degree":  # a struct cannot be a constant
            parameters.append(f"{kind}? {name} = null")
            name += f" ?? {out.initial(field)}"
        else:
            parameters.append(f"{kind} {name} = {out.initial(field)}")
        assignments.append(f"{out.name(field)} = {name};")
    return out.fill(
        _ITEM,
        type=out.item_types[items.field],
        fields=[_field(out, field, "public readonly") for field in (items.id, *items.inputs)],
        parameters=", ".join(parameters),
        assignments=assignments,
    )


def _action(out: Emitter, action: Action) -> str:
    verbs = ("Started", "Cancelled", "Finish")
    return out.fill(
        _ACTION,
        type=out.claim(f"{action.name} arguments", SYNTAX.choices),
        fields=[_field(out, field) for field in action.arguments],
        arguments=", ".join(f"{name} = {x}" for name, x in arguments_of(out, action).items()),
        **{verb: out.claim(f"{verb} {action.name}", SYNTAX.routines) for verb in verbs},
        **action_slots(out, action),
    )


def _team(out: Emitter, team: Team, slots: dict[str, str | list[str]]) -> str:
    preparation = team.preparation()
    types = {"number": "double", "int": "int"}
    return out.fill(
        _TEAM,
        Team=out.team_name,
        lists=[
            f"public {out.type_of(field)} {out.name(field)} = {out.initial(field)};"
            for field in (items.field for items in team.lists)
        ],
        storage=[
            f"private {types[kind]}[] {name} = new {types[kind]}[0];"
            for name, kind, _, _ in team.storage
        ],
        preparation=preparation,
        trials=team.trials("Members[nth]._Step(dt);"),
        alone=out.fill(_NEVER_ALONE if team.lists else _ALONE, Team=out.team_name),
        **team.slots,
        **slots,
    )
