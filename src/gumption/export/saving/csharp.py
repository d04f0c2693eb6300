"""Saves and recordings in C#.

A brain's choice may be called `String` or `Action`, so the library's types are named in full.
"""

from __future__ import annotations

from gumption.export.emitter import Emitter
from gumption.export.saving.table import Row, Table

BEFORE_STEP = "if (_recorder != null) _recorder.Before(_GetValues());"
AFTER_STEP = "if (_recorder != null) _recorder.After(_GetValues(), dt);"

_METHODS = """
/// <summary>Its memory, and the params that have been changed, as text for $Load.</summary>
public string $Save() => _Text.SaveText(_GetValues());

/// <summary>Goes back to a save, even one from an earlier edit of the brain.</summary>
/// <exception cref="System.FormatException">The text is unfit, and nothing has changed.</exception>
public void $Load(string text) => _SetValues(_Text.LoadedValues(text ?? "", _GetValues()));

/// <summary>Hands write each line of a recording, without its line end. Null stops it.</summary>
public void $Record(System.Action<string> write) =>
    _recorder = write == null ? null : new _Text.Recorder(write);
"""

_CODE = r"""
// Saves and recordings.

[System.NonSerialized] private _Text.Recorder _recorder;

private double[] _GetValues() => new double[]
{
    $getters
};

private void _SetValues(double[] values)
{
    $setters
}

private static class _Text
{
    private const double Inf = double.PositiveInfinity;
    private const int FirstMemory = $MEMORY, FirstAfterRandom = $AFTER_RANDOM, FirstParam = $PARAMS;

    private static readonly Column[] Columns =
    {
        $columns
    };

    private static readonly StateMachine[] StateMachines =
    {
        $machines
    };

    public static string SaveText(double[] values)
    {
        var text = new System.Text.StringBuilder("$VERSION $NAME\n");
        for (int k = FirstMemory; k < Columns.Length; k++)
        {
            string[] options = Columns[k].Options;
            double x = values[k];
            if (k >= FirstParam && x == Columns[k].Initial) continue;
            string option = x >= 0 && x < options.Length ? options[(int)x] : "?";
            string word = options.Length > 0 ? option : NumberText(x);
            text.Append(Columns[k].Key + " " + word + "\n");
        }
        text.Append("end");
        return "$SAVE " + text + " " + Checksum(text.ToString()) + "\n";
    }

    public static double[] LoadedValues(string text, double[] values)
    {
        string[] words = text.TrimStart('\uFEFF')
            .Split((char[])null, StringSplitOptions.RemoveEmptyEntries);
        int last = words.Length - 1;
        Require(last >= 0 && words[0] == "$SAVE", "$NOT_A_SAVE");
        Require(last < 1 || words[1] == "$VERSION", "$OTHER_VERSION");
        bool isWhole = last % 3 == 1 && words[last - 1] == "end";
        Require(
            isWhole && words[last] == Checksum(string.Join("", words, 1, last - 1)),
            "$DAMAGED");
        var saved = new System.Collections.Generic.Dictionary<string, string>();
        for (int k = 3; k < last - 1; k += 3) saved[words[k] + " " + words[k + 1]] = words[k + 2];
        int unknown = saved.Count, missing = 0;
        for (int k = FirstMemory; k < Columns.Length; k++)
        {
            Column column = Columns[k];
            string word;
            if (k >= FirstAfterRandom) values[k] = column.Initial;
            if (!saved.TryGetValue(column.Key, out word))
            {
                if (k < FirstParam) missing++;
                continue;
            }
            unknown--;
            double x = column.Options.Length > 0 ? Array.IndexOf(column.Options, word) : Read(word);
            if (x == column.Initial || (column.Options.Length > 0 && x >= 0)) values[k] = x;
            else if (column.Options.Length == 0)
                values[k] = x < column.Low ? column.Low : x > column.High ? column.High : x;
        }
        Require(words[2] == "$NAME" || unknown + missing == 0, "$OTHER_BRAIN");
        // If states were added or removed, the degrees of the rest are scaled to add up to 1.
        foreach (StateMachine machine in StateMachines)
        {
            int held = 0, kept = 0;
            double total = 0;
            foreach (string key in saved.Keys)
                if (key.StartsWith(machine.Prefix, System.StringComparison.Ordinal)) held++;
            for (int k = machine.First; k < machine.End; k++)
                if (saved.ContainsKey(Columns[k].Key)) { kept++; total += values[k]; }
            if (kept == held && kept == machine.End - machine.First) continue;
            for (int k = machine.First; k < machine.End; k++)
            {
                double degree = saved.ContainsKey(Columns[k].Key) ? values[k] : 0;
                double scale = machine.AddsToOne ? total : 1;
                values[k] = total > 0 ? degree / scale : Columns[k].Initial;
            }
        }
        return values;
    }

    private static void Require(bool isSo, string problem)
    {
        if (!isSo) throw new System.FormatException(problem);
    }

    private static string Checksum(string text)
    {
        long sum = 0;
        foreach (char letter in text) if (letter > ' ') sum = (sum * $BASE + letter) % $MODULUS;
        return sum.ToString(CultureInfo.InvariantCulture);
    }

    private static string NumberText(double x)
    {
        if (double.IsNaN(x)) return "nan";
        if (x < 0 || (x == 0 && 1 / x < 0)) return "-" + NumberText(Math.Abs(x));
        if (x == Inf) return "inf";
        string text = x.ToString("G15", CultureInfo.InvariantCulture);
        if (Read(text) != x) text = x.ToString("G17", CultureInfo.InvariantCulture);
        return text.ToLowerInvariant();
    }

    private static double Read(string word)
    {
        double x;
        string size = word.TrimStart('-'); // some runtimes lose the sign of a zero
        if (!double.TryParse(size, NumberStyles.Float, CultureInfo.InvariantCulture, out x))
            x = size == "inf" ? Inf : double.NaN;
        return word[0] == '-' ? -x : x;
    }

    public sealed class Recorder
    {
        private readonly System.Action<string> write;
        private double[] left; // the values after the last step

        public Recorder(System.Action<string> write)
        {
            this.write = write;
            write("$RECORDING $NAME");
            foreach (Column column in Columns)
            {
                string options = string.Join(" ", column.Options);
                write((column.Key + " " + NumberText(column.Initial) + " " + options).TrimEnd());
            }
        }

        public void Before(double[] values)
        {
            bool isSame = left != null;
            for (int k = FirstMemory; k < values.Length && isSame; k++)
                isSame = values[k].Equals(left[k]);
            if (!isSame) WriteNumbers("set 0", values, FirstMemory, values.Length);
        }

        public void After(double[] values, double dt)
        {
            left = values;
            WriteNumbers("step 0 " + NumberText(dt), values, 0, FirstParam);
        }

        private void WriteNumbers(string opening, double[] values, int first, int end)
        {
            var line = new System.Text.StringBuilder(opening);
            for (int k = first; k < end; k++) line.Append(' ').Append(NumberText(values[k]));
            write(line.Append(" ;").ToString());
        }
    }

    private sealed class Column
    {
        public readonly string Key;
        public readonly double Initial, Low, High;
        public readonly string[] Options;

        public Column(string key, double initial, double low, double high, params string[] options)
        {
            Key = key; Initial = initial; Low = low; High = high; Options = options;
        }
    }

    private sealed class StateMachine
    {
        public readonly string Prefix;
        public readonly int First, End;
        public readonly bool AddsToOne;

        public StateMachine(string prefix, int first, int end, bool addsToOne)
        {
            Prefix = prefix; First = first; End = end; AddsToOne = addsToOne;
        }
    }
}
"""


def methods(out: Emitter) -> str:
    """A choice keeps a name such as `Save`, which games already use, and the method gives way."""
    taken = {out.name(choice) for choice in out.choices}
    names = {name: name + "_" * (name in taken) for name in ("Save", "Load", "Record")}
    return out.fill(_METHODS, **names)


def code(out: Emitter) -> str:
    table = Table(out)

    def column(row: Row) -> str:
        numbers = ", ".join([row.initial, row.low, row.high]).replace(out.syntax.infinity, "Inf")
        options = f", {table.listed(row.options, 'new[] { ', ' }')}" * bool(row.options)
        return f'new Column("{row.kind} {row.name}", {numbers}{options}),'

    return table.fill(
        _CODE,
        columns=map(column, table.rows),
        machines=[
            f'new StateMachine("memory {m.prefix}", {m.first}, {m.end}, {m.adds_to_one}),'
            for m in table.machines
        ],
        getters=[f"{getter}," for getter in table.getters()],
        setters=table.setters(),
    )
