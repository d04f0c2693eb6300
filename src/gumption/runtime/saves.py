"""Saves: one agent's memory as text that the library and every export read and write.

    gumption-save 1 guard
    memory mood.calm 0.25
    choice task search
    param panic_below 45
    end 81726

Names are percent-encoded, so a reader only splits the text into words and compares them. The last
word is a checksum. Recordings name their values in the same way, so `Column` serves both.
"""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from typing import Literal, NamedTuple
from urllib.parse import quote_plus, unquote_plus

import numpy as np

from gumption.lower import Program
from gumption.model import Model
from gumption.runtime.snapshot import Floats, Snapshot
from gumption.support.errors import BrainError

FORMAT, VERSION = "gumption-save", 1
UNKNOWN = "?"  # no option yet; in a recording, a value that was not read or worked out
CHECKSUM_BASE, CHECKSUM_MODULUS = 31, 1_000_003  # a prime, so any one wrong character shows

NOT_A_SAVE = "this is not a save of a brain"
OTHER_VERSION = "the save is in another version of the format"
DAMAGED = "the save is cut short or damaged"
OTHER_BRAIN = "the save is from another brain"

Kind = Literal["input", "output", "memory", "choice", "param"]  # a choice is memory with options


class Column(NamedTuple):
    """One value of an agent. One with options is an index into them, or −1 for none yet."""

    kind: Kind
    name: str
    initial: float
    options: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.kind} {encode_name(self.name)}"


def columns_of(program: Program) -> list[Column]:
    """The inputs, the outputs, the memory and the params that vary."""
    model = program.model
    values = model.param_values
    return [
        *(Column("input", p.name, float(p.default or 0), p.options) for p in model.inputs),
        *(Column("output", result.name, 0.0, result.options) for result in program.results),
        *(
            Column("choice" if m.options else "memory", m.name, float(m.initial), m.options)
            for m in program.memory
        ),
        *(Column("param", name, float(values[name])) for name in program.params),
    ]


def brain_name(model: Model) -> str:
    """A brain is the same brain after it has been evolved."""
    return model.name.replace(".evolved", "")


def encode_name(name: str) -> str:
    """One word of ASCII that needs no escapes in any language's strings."""
    return quote_plus(name, "()", errors="surrogatepass") or "%"


def decode_name(word: str) -> str:
    return "" if word == "%" else unquote_plus(word, errors="surrogatepass")


def encode_number(number: float) -> str:
    return repr(number).removesuffix(".0")


def checksum(words: list[str]) -> str:
    """Of all the words between the first and the checksum itself."""
    codes = map(ord, "".join(words))
    return str(reduce(lambda total, c: (total * CHECKSUM_BASE + c) % CHECKSUM_MODULUS, codes, 0))


def to_text(saved: Snapshot, model: Model) -> str:
    """The save of a snapshot of one agent."""
    lines = [f"{FORMAT} {VERSION} {encode_name(brain_name(model))}"]
    for name, row in saved.memory.items():
        if options := saved.options.get(name):
            option = encode_name(options[int(row[0])]) if row[0] >= 0 else UNKNOWN
            lines.append(f"choice {encode_name(name)} {option}")
        else:
            lines.append(f"memory {encode_name(name)} {encode_number(row.item())}")
    lines += [f"param {encode_name(k)} {encode_number(v.item())}" for k, v in saved.params.items()]
    text = "\n".join([*lines, "end"])
    return f"{text} {checksum(text.split()[1:])}\n"


def from_text(text: str, program: Program, seed: int) -> Snapshot:
    """A save as a snapshot for `program`. A save holds no seed, so it takes this one."""
    words = text.removeprefix("\ufeff").split()
    if words[:1] != [FORMAT]:
        raise BrainError(NOT_A_SAVE, fix="Pass what save() or snapshot() gave.")
    if words[1:2] not in ([], [str(VERSION)]):
        fix = f"This release reads version {VERSION}; upgrade Gumption."
        raise BrainError(f"{OTHER_VERSION}: {words[1]!r:.20}", fix=fix)
    saved = None
    if len(words) % 3 == 2 and words[-2:] == ["end", checksum(words[1:-1])]:
        with suppress(ValueError):
            saved = _snapshot(words[3:-2], seed)
    if saved is None:
        raise BrainError(DAMAGED)
    model = program.model
    is_renamed = (
        saved.memory.keys() == {slot.name for slot in program.memory}
        and saved.params.keys() <= model.param_values.keys()
    )
    if words[2] != encode_name(brain_name(model)) and not is_renamed:
        raise BrainError(
            f"{OTHER_BRAIN}: {unquote_plus(words[2])!r:.60}, and not '{model.name}'",
            fix="If the brain was renamed, give it its old name in a 'brain' line.",
        )
    return saved


def _snapshot(words: list[str], seed: int) -> Snapshot:
    memory: dict[str, Floats] = {}
    params: dict[str, Floats] = {}
    options: dict[str, tuple[str, ...]] = {}
    for kind, word, value in zip(words[::3], words[1::3], words[2::3], strict=True):
        name = decode_name(word)
        if kind == "choice":
            options[name] = (decode_name(value),)
            memory[name] = np.array([-1.0 if value == UNKNOWN else 0.0])
        elif kind == "memory":
            memory[name] = np.array([float(value)])
            options.pop(name, None)
        elif kind == "param" and not np.isnan(float(value)):
            params[name] = np.array([float(value)])
        else:
            raise ValueError(kind)
    return Snapshot(seed, np.zeros(1, np.int64), 1, memory, options, params)
