"""C# 6 with no unsafe code, which suits Unity, Godot's .NET edition and MonoGame."""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.formatting import paragraphs
from gumption.export.names import any_of, camel_case, pascal_case
from gumption.export.saving import csharp as saving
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
    $Brain (Input|Param|Memory|Output)Values Inputs Params Memory Outputs Degree Reset Step Main
    Lesser Greater Clamp Raise ReadRow RunRow Table\d+ Part\d+ dt work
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
        "from_degree": Form("{0}.Value"),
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
    types={"number": "double", "degree": "Degree", "flag": "bool"},
    locals=Naming(camel_case),
    fields=Naming(pascal_case),
    choices=Naming(pascal_case),
    options=Naming(pascal_case),
    reserved=any_of(_KEYWORDS + _LIBRARY + _OWN),
    field="{Section}.{name}",
    table="Table{number}",
    constant="{type} {name} = {value};",
    variable="{type} {name} = {value};",
    condition="if ({value})\n{{",
    loop="for (int {name} = 0; {name} < {count}; {name}++)\n{{",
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

_METHODS = """
public $Brain() : this(0) { }

/// <summary>Agents with the same seed draw the same random numbers.</summary>
public $Brain(long seed)
{
    $initializers
    Reset(seed);
}

/// <summary>Forgets everything.</summary>
public void Reset(long seed = 0)
{
    $memory
}

/// <summary>Sets the outputs from the inputs, dt seconds after the last step.</summary>
public void Step(double dt = 0.0)
{
    $step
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
    var agent = new $Brain();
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

    types = {section: f"{section.removesuffix('s').title()}Values" for section in out.sections}
    seeding = [out.fill(_SEEDING, **out.random_state())] if out.random_state() else []
    work = f"private readonly double[] work = new double[{len(out.shared)}]; // between parts"
    members = paragraphs(
        *(block(f"public enum {out.name(c)}", ",\n".join(out.options(c))) for c in out.choices),
        any(field.kind == "degree" for field in out.inputs) and _DEGREE,
        *(
            block(
                f"[Serializable]\npublic struct {types[section]}",
                [out.with_comment(f"public {out.type_of(f)} {out.name(f)};", f) for f in fields],
            )
            for section, fields in out.sections.items()
        ),
        "\n".join(f"public {name} {section.title()};" for section, name in types.items()),
        bool(out.shared) and work,
        out.fill(
            _METHODS,
            initializers=out.initializers("inputs", "params", "outputs"),
            memory=out.initializers("memory") + seeding,
            step=paragraphs(saving.BEFORE_STEP, "\n".join(out.step()), saving.AFTER_STEP),
        ),
        saving.methods(out),
        *(block(f"private void Part{k}(double dt)", lines) for k, lines in out.parts()),
        *out.helpers(),
        *(
            block(f"private static readonly double[] Table{k} =", rows, ";")
            for k, rows in out.tables()
        ),
        saving.code(out),
        main and out.fill(_MAIN, **out.main_values()),
    )
    usage = [
        f"var agent = new {out.type_name}();",
        "agent.Step(dt);",
    ]
    text = paragraphs(
        out.header(usage),
        "using System;\nusing System.Globalization;",
        block(f"[Serializable]\npublic sealed class {out.type_name}", members),
    )
    return text + "\n"
