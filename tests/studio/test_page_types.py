"""The page's scripts, checked by TypeScript against the server's messages and commands."""

import inspect
import json
import shutil
import subprocess
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from gumption.studio import commands, messages
from tests.required import npm_package, program

PAGE = Path(messages.__file__).with_name("page")
PLAIN = {float: "number", int: "number", str: "string", bool: "boolean", NoneType: "null"}
OPTIONS = "--checkJs --noEmit --noUnusedLocals --skipLibCheck --target esnext --module esnext"


def spelt(hint):
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return f"({' | '.join(map(spelt, arguments))})"
    if origin is Literal:
        return f"({' | '.join(map(json.dumps, arguments))})"
    if origin is list or (origin is tuple and ... in arguments):
        return f"{spelt(arguments[0])}[]"
    if origin is tuple:
        return f"[{', '.join(map(spelt, arguments))}]"
    if origin is dict:
        return f"Record<string, {spelt(arguments[1])}>"
    if hint in (Any, object):
        return "any"
    return hint.__name__ if is_typeddict(hint) else PLAIN[hint]


def fields(hints, optional):
    return (
        "{" + "; ".join(f"{k}{'?' * (k in optional)}: {spelt(v)}" for k, v in hints.items()) + "}"
    )


def declarations():
    for name, message in inspect.getmembers(messages, is_typeddict):
        marked = get_type_hints(message, include_extras=True)
        optional = {k for k, hint in marked.items() if get_origin(hint) is NotRequired}
        optional |= message.__optional_keys__
        yield f"interface {name} {fields(get_type_hints(message), optional)}"
    yield "interface Commands {"
    for name, command in commands.COMMANDS.items():
        hints = get_type_hints(command)
        _, *arguments = inspect.signature(command).parameters.values()
        optional = {each.name for each in arguments if each.default is not each.empty}
        yield f"{name}: {fields({each.name: hints[each.name] for each in arguments}, optional)};"
    yield "}"


def test_the_scripts_agree_with_the_messages_and_commands(tmp_path):
    shutil.copytree(PAGE, tmp_path, dirs_exist_ok=True)
    types = "\n".join(["declare namespace messages {", *declarations(), "}"])
    (tmp_path / "messages.d.ts").write_text(types)
    (tmp_path / "wrong.js").write_text(
        'import { state } from "./state.js";\nimport { send } from "./server.js";\n'
        'state.status.file.isEdited;\nsend("step", { steps: 1 });\n'
    )
    tsc = [program("node"), npm_package("typescript") / "bin" / "tsc", *OPTIONS.split()]
    command = [*tsc, "messages.d.ts", "main.js", "wrong.js"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = [line for line in output.splitlines() if not line.startswith(" ")]
    assert [line.partition(",")[0] for line in errors] == ["wrong.js(3", "wrong.js(4"], output
