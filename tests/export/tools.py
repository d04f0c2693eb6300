"""Compiling and running exported brains with each language's real tools."""

import os
import subprocess
import sys
from pathlib import Path

from gumption.export import source_code
from tests.required import missing, program

STRICT = ["-Wall", "-Wextra", "-Werror", "-Wshadow", "-Wconversion", "-pedantic"]
LANGUAGES = {
    "c": "c",
    "c++": "c",
    "csharp": "csharp",
    "js": "js",
    "lua5.4": "lua",
    "luajit": "lua",
    "gdscript": "gdscript",
}
SUFFIXES = {"c": ".h", "csharp": ".cs", "js": ".mjs", "lua": ".lua", "gdscript": ".gd"}
TARGETS = list(LANGUAGES)
# Clang's fast maths as far as the header can undo it. See `test_refusals.py` for the rest.
FAST_MATHS = {
    "gcc fast": ["gcc", "-x", "c", "-O2", "-ffast-math"],
    "g++ fast": ["g++", "-x", "c++", "-Ofast", "-march=native"],
    "clang fast": ["clang", "-x", "c", "-O2", "-ffast-math", "-fno-finite-math-only", *STRICT],
}
LANGUAGES |= dict.fromkeys(FAST_MATHS, "c")


def run(folder, command, *arguments, text="", check=True):
    """Godot keeps logs under HOME, so that is the test's folder too."""
    emulator = os.environ.get("GUMPTION_EMULATOR", "").split()  # for what a cross-compiler made
    start = [*emulator, command] if isinstance(command, Path) else [program(command)]
    done = subprocess.run(
        [*start, *map(str, arguments)],
        input=text,
        capture_output=True,
        cwd=folder,
        encoding="utf-8",
        errors="replace",
        timeout=600,
        env={**os.environ, "HOME": str(folder), "LANG": "en_US.UTF-8"},
    )
    if command == "godot3-server":  # it exits 0 whatever goes wrong, and starts with a banner
        assert "SCRIPT ERROR" not in done.stderr, done.stderr[:3000]
        done.stdout = done.stdout.split("\n", 2)[2]
    assert not (check and done.returncode), (done.stdout[-2000:], done.stderr[:3000])
    return done


def save(folder, brain, language, name, **options):
    path = folder / (name + SUFFIXES[language])
    path.write_text(source_code(brain, language, name=name, **options), encoding="utf-8")
    return path


def build(target, folder, *sources):
    """The command that runs these files, of which the first is the program."""
    match target:
        case _ if target in FAST_MATHS:
            run(folder, *FAST_MATHS[target], sources[0], "-o", "program", "-lm")
            return [folder / "program"]
        case "c" | "c++":
            compiler, standard = ("gcc", "c99") if target == "c" else ("g++", "c++11")
            flags = [*STRICT, f"-std={standard}", "-x", target]
            run(folder, compiler, *flags, sources[0], "-o", "program", "-lm")
            return [folder / "program"]
        case "csharp":
            flags = ["-langversion:6", "-warnaserror", "-checked", "-out:program.exe"]
            run(folder, "mcs", *flags, *(["-main:Driver"] if len(sources) > 1 else []), *sources)
            return ["mono", "program.exe"]
        case "js":
            return ["node", sources[0]]
        case "gdscript":
            return ["godot3-server", "-s", sources[0].name]
    return [target, sources[0]]


def assert_godot_4_syntax(paths):
    try:
        from gdtoolkit.parser import parser
    except ImportError:
        missing(f"gdtoolkit is missing: {sys.executable} -m pip install gdtoolkit")
    for path in paths:
        parser.parse(path.read_text(encoding="utf-8"))
