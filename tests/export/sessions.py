"""Scripted sessions of exported agents, for many brains in one run of a compiler.

A script has a command on each line: `step` and the inputs in 64ths, `load` and a text with `|` and
`^` for LF and CR, `save`, `record`, `stop` or `reset`. The driver prints `#` after each.
"""

import subprocess
from dataclasses import dataclass, field

import gumption
from gumption.export import source_code
from gumption.export.names import camel_case, pascal_case, snake_case, words_of
from tests.export.tools import LANGUAGES, SUFFIXES, build, run
from tests.required import program

DT = 0.1


@dataclass
class Session:
    brain: gumption.Brain
    commands: list = field(default_factory=list)
    sources: dict = field(default_factory=dict)

    def add(self, command, argument=""):
        """Returns the place of its answer."""
        self.commands.append(f"{command} {argument}".replace("\n", "|").replace("\r", "^"))
        return len(self.commands) - 1

    def step(self, row):
        return self.add("step", " ".join(str(round(64 * x)) for x in row))


_C = """
#define main main_$k
#include "b$k.h"
#undef main
static void play$k(void) {
    static b${k}_recorder recorder;
    static char text[b${k}_save_size];
    B${k}Brain a;
    FILE *script = fopen("b$k.txt", "r");
    b${k}_init(&a, 0);
    for (char *rest; (rest = command(script)) != NULL; puts("#")) {
        const char *problem;
        if (is("step")) { $inputs b${k}_step_recorded(&recorder, &a, 0.1); }
        if (is("load") && (problem = b${k}_load(&a, rest)) != NULL) puts(problem);
        if (is("record")) b${k}_record(&recorder, print, stdout);
        if (is("stop")) b${k}_record(&recorder, NULL, NULL);
        if (is("reset")) b${k}_reset(&a, 0);
        if (is("save")) {
            const size_t length = b${k}_save(&a, text, 8);
            if (strlen(text) != 7 || length != b${k}_save(&a, NULL, 0)) exit(1);
            if (b${k}_save(&a, text, sizeof text) != length || strlen(text) != length) exit(1);
            fputs(text, stdout);
        }
    }
}
"""
_C_FRAME = """
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static char given[1 << 16];
static void print(const char *line, void *file) { fprintf((FILE *)file, "%s\\n", line); }
static int is(const char *word) { return strncmp(given, word, strlen(word)) == 0; }
static char *command(FILE *script) {
    if (!fgets(given, sizeof given, script)) return NULL;
    for (char *at = given; *at; at++) *at = *at == '|' ? '\\n' : *at == '^' ? '\\r' : *at;
    return strchr(given, ' ') + 1;
}
$brains
int main(void) {
    if (!setlocale(LC_NUMERIC, "comma")) return 2;
    $calls
    return 0;
}
"""
_CSHARP = """
static void play$k() {
    var a = new B${k}Brain();
    foreach (string line in System.IO.File.ReadAllLines("b$k.txt")) {
        string[] words = line.Split(' ');
        if (words[0] == "step") { $inputs a.Step(0.1); }
        string text = line.Substring(4).Replace('|', '\\n').Replace('^', '\\r');
        try { if (words[0] == "load") a.Load(text.Substring(1)); }
        catch (FormatException problem) { Console.WriteLine(problem.Message); }
        if (words[0] == "record") a.Record(Console.WriteLine);
        if (words[0] == "stop") a.Record(null);
        if (words[0] == "reset") a.Reset();
        if (words[0] == "save") Console.Write(a.Save());
        Console.WriteLine("#");
    }
}
"""
_CSHARP_FRAME = """
using System;
using System.Globalization;
static class Driver {
$brains
static void Main() {
    var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
    culture.NumberFormat.NumberDecimalSeparator = ",";
    culture.NumberFormat.NegativeSign = "~";
    CultureInfo.CurrentCulture = culture;
    $calls
} }
"""
_JS = """
import { B${k}Brain } from "./b$k.mjs";
function play$k() {
  const a = new B${k}Brain();
  for (const line of fs.readFileSync("b$k.txt", "utf8").split("\\n")) {
    const words = line.split(" ");
    if (words[0] === "step") { $inputs a.step(0.1); }
    const saved = line.slice(5).replaceAll("|", "\\n").replaceAll("^", "\\r");
    try { if (words[0] === "load") a.load(saved); }
    catch (problem) { out.push(problem.message); }
    if (words[0] === "record") a.record((text) => out.push(text));
    if (words[0] === "stop") a.record(null);
    if (words[0] === "reset") a.reset();
    if (words[0] === "save") out.push(a.save().slice(0, -1));
    out.push("#");
  }
}
"""
_JS_FRAME = (
    'import fs from "node:fs";\nconst out = [];\n$brains\n$calls\nconsole.log(out.join("\\n"));'
)
_LUA = """
local B$k = require("b$k")
local function play$k()
  local a = B$k.new()
  for line in io.lines("b$k.txt") do
    local words = {}
    for word in line:gmatch("%S+") do words[#words + 1] = word end
    if words[1] == "step" then $inputs a:step(1 / 10) end
    if words[1] == "load" then
      local is_loaded, problem = pcall(a.load, a, (line:sub(6):gsub("|", "\\n"):gsub("%^", "\\r")))
      if not is_loaded then print(problem) end
    end
    if words[1] == "record" then a:record(print) end
    if words[1] == "stop" then a:record(nil) end
    if words[1] == "reset" then a:reset() end
    if words[1] == "save" then io.write(a:save()) end
    print("#")
  end
end
"""
_LUA_FRAME = '$brains\nassert(os.setlocale("comma", "numeric"))\n$calls'
_GODOT = """
func play$k():
	var a = load("res://b$k.gd").new()
	var file = File.new()
	file.open("res://b$k.txt", File.READ)
	for line in file.get_as_text().split("\\n"):
		var words = line.split(" ")
		match words[0]:
			"step":
				$inputs a.step(1.0 / 10.0)
			"load":
				var problem = a.load(line.substr(5).replace("|", "\\n").replace("^", "\\r"))
				if problem != "":
					show(problem)
			"record":
				a.record(funcref(self, "show"))
			"stop":
				a.record(null)
			"reset":
				a.reset()
			"save":
				show(a.save().trim_suffix("\\n"))
		show("#")
"""
_GODOT_FRAME = """
extends SceneTree
func show(line):
	print(line)
$brains
func _initialize():
	quit()
	$calls
"""
_DRIVERS = {
    "c": (_C, _C_FRAME),
    "csharp": (_CSHARP, _CSHARP_FRAME),
    "js": (_JS, _JS_FRAME),
    "lua": (_LUA, _LUA_FRAME),
    "gdscript": (_GODOT, _GODOT_FRAME),
}


def _set_input(language, k, part, place):
    words = words_of(part.name)
    name, pascal = snake_case(words), pascal_case(words)
    if language == "c":
        kind = f"(B{k}{pascal})(int)" * bool(part.options)
        return f"a.inputs.{name} = {kind}((double)strtol(rest, &rest, 10) / 64);"
    if language == "csharp":
        kind = f"(B{k}Brain.{pascal})(int)" * bool(part.options)
        return f"a.Inputs.{pascal} = {kind}(int.Parse(words[{place}].Replace('-', '~')) / 64.0);"
    return {
        "js": f"a.inputs.{camel_case(words)} = words[{place}] / 64;",
        "lua": f"a.inputs.{name} = words[{place + 1}] / 64;",
        "gdscript": f"a.inputs.{name} = int(words[{place}]) / {64 if part.options else 64.0};",
    }[language]


def _make_comma_locale(folder):
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'
    (folder / "comma.txt").write_text(source)
    command = [program("localedef"), "-c", "-i", "./comma.txt", "./comma"]
    subprocess.run(command, cwd=folder, capture_output=True, check=False)  # it warns of the rest


def answers_of(target, sessions, folder, monkeypatch):
    """For each session, what each of its commands printed. The decimal mark there is a comma."""
    language, paths, brains = LANGUAGES[target], [], []
    template, frame = _DRIVERS[language]
    for k, session in enumerate(sessions):
        if language not in session.sources:
            session.sources[language] = source_code(session.brain, language, name=f"b{k}")
        paths.append(folder / f"b{k}{SUFFIXES[language]}")
        paths[-1].write_text(session.sources[language], encoding="utf-8")
        (folder / f"b{k}.txt").write_text("\n".join(session.commands), encoding="utf-8")
        inputs = [
            _set_input(language, k, p, n) for n, p in enumerate(session.brain.model.inputs, 1)
        ]
        code = template.replace("${k}", "$k").replace("$k", str(k))
        brains.append(code.replace("$inputs", " ".join(inputs)).replace("\t a.step", "\ta.step"))
    calls = "; ".join(f"play{k}()" for k in range(len(sessions))) + ";" * (language != "gdscript")
    driver = folder / f"driver{SUFFIXES[language]}"
    driver.write_text(frame.replace("$brains", "".join(brains)).replace("$calls", calls))
    command = build(target, folder, driver, *paths)
    if language in ("c", "lua"):
        _make_comma_locale(folder)
        monkeypatch.setenv("LOCPATH", str(folder))
    answers = iter(run(folder, *command).stdout.split("#\n"))
    return [[next(answers) for _ in session.commands] for session in sessions]
