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


class Code(str):
    """A value that is written as it stands."""


class Game:
    def __init__(self, target, brain):
        self.target, self.language, self.brain, self.lines = target, LANGUAGES[target], brain, []
        self.includes = ""

    def name(self, name):
        case = {"csharp": pascal_case, "js": camel_case}.get(self.language, snake_case)
        return case(words_of(name))

    def path(self, path):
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
            return f"it_{method}({', '.join([f'&{owner}', *texts])})"
        mark = ":" if self.language == "lua" else "."
        return f"{owner}{mark}{self.name(method)}({', '.join(texts)})"

    def do(self, statement):
        self.lines.append(statement + ";" * (self.language not in ("lua", "gdscript")))

    def new(self, agent, seed=0):
        self.lines.append(_NEW[self.language].format(agent, seed))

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

    def play(self, folder):
        """The lines that it printed."""
        exported = save(folder, self.brain, self.language, "it")
        body = ("\n\t" if self.language == "gdscript" else "\n").join(self.lines)
        driver = folder / f"game{SUFFIXES[self.language]}"
        code = self.includes + _FRAMES[self.language].replace("$body", body)
        driver.write_text(code, encoding="utf-8")
        return run(folder, *build(self.target, folder, driver, exported)).stdout.splitlines()
