"""A small game written once, as calls on a `Game`, and then run in any language.

Each call that can be refused prints "ok" or the reason, and each `show` prints a number.
"""

import json
from math import isinf, isnan

from gumption.export.names import camel_case, pascal_case, snake_case, words_of
from tests.export.tools import LANGUAGES, SUFFIXES, build, run, save

_FRAMES = {
    "c": """
#include "it.h"
static void say(const char *problem) { puts(problem ? problem : "ok"); }
static void write_line(const char *line, void *file) { fprintf((FILE *)file, "%s\\n", line); }
int main(void) {
static char text[1 << 16];
(void)say, (void)write_line, (void)text;
$body
return 0; }
""",
    "csharp": """
using System;
static class Driver {
static void Try(Action call) {
    try { call(); Console.WriteLine("ok"); } catch (Exception e) { Console.WriteLine(e.Message); }
}
static void Main() {
$body
} }
""",
    "js": """
import { ItBrain } from "./it.mjs";
import * as it from "./it.mjs";
function attempt(call) { try { call(); console.log("ok"); } catch (e) { console.log(e.message); } }
$body
""",
    "lua": """
local It = require("it")
local function attempt(call)
  local is_done, problem = pcall(call)
  print(is_done and "ok" or (problem:gsub("^%S+:%d+: ", "")))
end
$body
""",
    "gdscript": """
extends SceneTree
const It = preload("res://it.gd")
func say(problem):
	print(problem if problem else "ok")
func write_line(line):
	print(line)
func _initialize():
	quit()
	$body
""",
}
_ATTEMPTS = {
    "c": "say({0});",
    "csharp": "Try(() => {0});",
    "js": "attempt(() => {0});",
    "lua": "attempt(function() {0} end)",
    "gdscript": "say({0})",
}
_SHOWS = {
    "c": 'printf("%.17g\\n", (double){0});',
    "csharp": 'Console.WriteLine(Convert.ToDouble({0}).ToString("G17"));',
    "js": "console.log(+{0});",
    "lua": 'do local x = {0} print(("%.17g"):format(x == true and 1 or x or 0)) end',
    "gdscript": "print(It._in_full(float({0})))",
}
_NEW = {
    "c": "static ItBrain {0}; it_init(&{0}, {1});",
    "csharp": "var {0} = new ItBrain({1});",
    "js": "const {0} = new ItBrain({1});",
    "lua": "local {0} = It.new({1})",
    "gdscript": "var {0} = It.new({1})",
}
_SAVES = {
    "c": "it_save(&{0}, text, sizeof text); fputs(text, stdout);",
    "csharp": "Console.Write({0}.Save());",
    "js": "process.stdout.write({0}.save());",
    "lua": "io.write({0}:save())",
    "gdscript": "print({0}.save().strip_edges())",
}
_NAN_AND_INFINITY = {
    "c": ("(double)NAN", "HUGE_VAL"),
    "csharp": ("double.NaN", "double.PositiveInfinity"),
    "js": ("NaN", "Infinity"),
    "lua": ("(0 / 0)", "math.huge"),
    "gdscript": ("NAN", "INF"),
}


_TEAMS = {
    "c": "static ItTeam {0}; it_team_init(&{0});",
    "csharp": "var {0} = new ItBrain.Team();",
    "js": "const {0} = new it.Team();",
    "lua": "local {0} = It.Team.new()",
    "gdscript": "var {0} = It.Team.new()",
}
_RECORDS = {
    "csharp": "Console.WriteLine",
    "js": "console.log",
    "lua": "print",
    "gdscript": 'funcref(self, "write_line")',
}


class Code(str):
    """A value that is written as it stands."""


def flat(values):
    """With a number for each coordinate."""
    return {
        name: number
        for key, value in values.items()
        for name, number in (
            zip((f"{key}_x", f"{key}_y"), value, strict=True)
            if isinstance(value, tuple)
            else [(key, value)]
        )
    }


class Game:
    def __init__(self, target, brain):
        self.target, self.language, self.brain, self.lines = target, LANGUAGES[target], brain, []
        self.includes = ""

    def name(self, name):
        case = {"csharp": pascal_case, "js": camel_case}.get(self.language, snake_case)
        return case(words_of(name)) + "_" * (self.language == "gdscript" and name == "log")

    def path(self, path):
        if isinstance(path, Code):
            return path
        owner, *names = path.split(".")
        return ".".join([owner, *map(self.name, names)])

    def value(self, value):
        if isinstance(value, Code):
            return value
        if isinstance(value, float) and (isnan(value) or isinf(value)):
            return "-" * (value < 0) + _NAN_AND_INFINITY[self.language][isinf(value)]
        return json.dumps(value, ensure_ascii=False)

    def call(self, owner, method, *arguments):
        texts = [self.value(argument) for argument in arguments]
        if self.language == "c":
            method = f"team_{method}" if owner == "team" else method
            return f"it_{method}({', '.join([f'&{owner}', *texts])})"
        mark = ":" if self.language == "lua" else "."
        return f"{owner}{mark}{self.name(method)}({', '.join(texts)})"

    def do(self, statement):
        self.lines.append(statement + ";" * (self.language not in ("lua", "gdscript")))

    def new(self, agent, seed=0):
        self.lines.append(_NEW[self.language].format(agent, seed))

    def new_team(self):
        self.lines.append(_TEAMS[self.language].format("team"))

    def agent(self, name):
        """As an argument."""
        return Code(f"&{name}" if self.language == "c" else name)

    def give(self, owner, name, items):
        """Items are dicts, with points as tuples and options by name."""
        path, rows = self.path(f"{owner}.inputs.{name}"), [self._row(name, item) for item in items]
        if self.language == "c":
            self.do(f"{path}.count = 0")
            for row in rows:
                adding = f"It{name.title()}Item *item = it_add_{name}(&{owner}, {row.pop('id')});"
                self.do(f"{{ {adding} {''.join(f'item->{k} = {v}; ' for k, v in row.items())}}}")
        elif self.language == "csharp":
            self.do(f"{path}.Clear()")
            for row in rows:
                named = ", ".join(f"{k[0].lower()}{k[1:]}: {v}" for k, v in row.items())
                self.do(f"{path}.Add(new ItBrain.{name.title()}Item({named}))")
        else:
            pair = {"js": "{}: {}", "lua": "{} = {}", "gdscript": '"{}": {}'}[self.language]
            texts = ", ".join(
                "{" + ", ".join(pair.format(*each) for each in row.items()) + "}" for row in rows
            )
            self.do(f"{path} = {{{texts}}}" if self.language == "lua" else f"{path} = [{texts}]")

    def _row(self, name, item):
        row = {}
        for key, value in item.items():
            if isinstance(value, str) and self.language == "c":
                value = Code(f"IT_{name}_{key}_{value}".upper())
            elif isinstance(value, str) and self.language == "csharp":
                value = Code(f"ItBrain.{self.name(f'{name} {key}')}.{self.name(value)}")
            row |= flat({key: value})
        return {self.name(key): self.value(value) for key, value in row.items()}

    def record(self, agent):
        """Of a member of the team."""
        if self.language != "c":
            self.do(self.call(agent, "record", Code(_RECORDS[self.language])))
            return
        self.do("static it_recorder recorder; it_record(&recorder, write_line, stdout)")
        self.do(f"it_team_record(&team, &{agent}, &recorder)")

    def set(self, path, value):
        self.do(f"{self.path(path)} = {self.value(value)}")

    def attempt(self, owner, method, *arguments):
        self.lines.append(_ATTEMPTS[self.language].format(self.call(owner, method, *arguments)))

    def attempt_to_set(self, path, value):
        self.lines.append(_ATTEMPTS[self.language].format(f"{path} = {self.value(value)}"))

    def show(self, path):
        self.lines.append(_SHOWS[self.language].format(self.path(path)))

    def save(self, agent):
        self.lines.append(_SAVES[self.language].format(agent))

    def reload_from_save(self, agent):
        """Saves it, resets it and loads it again."""
        if self.language == "c":
            self.do(f"it_save(&{agent}, text, sizeof text)")
            text = Code("text")
        else:
            text = Code(f"saved_{len(self.lines)}")
            keyword = "local" if self.language == "lua" else "var"
            self.do(f"{keyword} {text} = {self.call(agent, 'save')}")
        self.do(self.call(agent, "reset", 1))
        self.do(self.call(agent, "load", text))

    def play(self, folder):
        """The lines that it printed."""
        exported = save(folder, self.brain, self.language, "it")
        body = ("\n\t" if self.language == "gdscript" else "\n").join(self.lines)
        driver = folder / f"game{SUFFIXES[self.language]}"
        code = self.includes + _FRAMES[self.language].replace("$body", body)
        driver.write_text(code, encoding="utf-8")
        return run(folder, *build(self.target, folder, driver, exported)).stdout.splitlines()
