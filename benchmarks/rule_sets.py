"""Seeded first-match rules over 16 flags, written out for Gumption and for each peer."""

import ctypes
import random
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

INPUTS = [f"s{index}" for index in range(16)]
OPTIONS = ("none", "a", "b", "c", "d")

Rule = tuple[list[tuple[int, bool]], int]  # (input, wanted) pairs, and the option that it picks
Decider = Callable[[dict[str, bool]], tuple[str, ...]]

_RULES_A_LOOP = 40  # in C; gcc takes minutes over one loop of them all, and the result is slower
_TILE = 4096  # agents, whose flags then stay in the cache from one loop to the next


def _branching(rules: list[Rule], target: str) -> list[str]:
    lines = []
    for tests, option in rules:
        condition = " && ".join("!" * (not wanted) + INPUTS[k] for k, wanted in tests)
        lines.append(f"if ({condition}) {target} = {option}; else")
    return ["\n".join([*lines, f"{target} = 0;"])]


def _blending(rules: list[Rule], target: str) -> list[str]:
    """In several passes if they are many. The last rule goes first, and a match overwrites it."""
    passes = []
    for start in range(0, len(rules), _RULES_A_LOOP):
        lines = [f"{{ unsigned char chosen = {target if start else 0}, mask;"]
        for tests, option in rules[::-1][start : start + _RULES_A_LOOP]:
            condition = " & ".join(f"({INPUTS[k]} ^ {int(not wanted)})" for k, wanted in tests)
            lines.append(f"mask = -({condition}); chosen = (mask & {option}) | (~mask & chosen);")
        passes.append("\n".join([*lines, f"{target} = chosen; }}"]))
    return passes


@dataclass(frozen=True)
class RuleSet:
    """Each chunk sets an output of its own."""

    chunks: list[list[Rule]]

    @staticmethod
    def drawn(sizes: list[int], conditions: tuple[int, int]) -> "RuleSet":
        rng = random.Random(0)

        def rule() -> Rule:
            tested = rng.sample(range(len(INPUTS)), rng.randint(*conditions))
            return [(k, rng.random() < 0.5) for k in tested], rng.randint(1, len(OPTIONS) - 1)

        return RuleSet([[rule() for _ in range(size)] for size in sizes])

    def brain_text(self, *, behind: str | None = None) -> str:
        """With `behind`, every chunk is searched only while that further flag is set."""
        lines = [f"input {name} flag" for name in (*INPUTS, *filter(None, [behind]))]
        for index, rules in enumerate(self.chunks):
            lines.append(f"output o{index} one of {', '.join(OPTIONS)}")
            lines.append(f"chunk c{index}" + (f" when {behind}" if behind else ""))
            for tests, option in rules:
                condition = " and ".join("not " * (not wanted) + INPUTS[k] for k, wanted in tests)
                lines.append(f"  if {condition} then o{index} = {OPTIONS[option]}")
        return "\n".join(lines) + "\n"

    def in_python(self) -> Decider:
        """Plain ifs over the same dict that an agent is given."""
        lines = ["def decide(s):"]
        for index, rules in enumerate(self.chunks):
            for position, (tests, option) in enumerate(rules):
                condition = " and ".join("not " * (not w) + f"s['{INPUTS[k]}']" for k, w in tests)
                lines.append(
                    f"  {'el' * bool(position)}if {condition}: o{index} = '{OPTIONS[option]}'"
                )
            lines.append(f"  else: o{index} = 'none'")
        lines.append(f"  return {''.join(f'o{index}, ' for index in range(len(self.chunks)))}")
        space: dict[str, Decider] = {}
        exec("\n".join(lines), space)
        return space["decide"]

    def in_c(self, *, branch_free: bool) -> Callable[[np.ndarray], np.ndarray]:
        """From Booleans (inputs, n) to int32 indexes (chunks, n), under gcc -O3 -march=native.

        Plain C is the same ifs. Branch-free C blends bytes under masks, which gcc vectorises.
        """
        loops: list[dict[int, str]] = [{}]  # the code for each of the outputs that a loop writes
        for index, rules in enumerate(self.chunks):
            for code in (_blending if branch_free else _branching)(rules, f"out{index}[i]"):
                if sum(len(self.chunks[k]) for k in loops[-1]) >= _RULES_A_LOOP:
                    loops.append({})
                loops[-1][index] = code
        lines, calls = [], []
        for number, loop in enumerate(loops):
            # With a pointer for each column, gcc need not check whether they overlap.
            parameters = [f"const unsigned char *restrict in{k}" for k in range(len(INPUTS))]
            parameters += [*(f"int *restrict out{k}" for k in loop), "long count"]
            lines.append(f"__attribute__((noinline)) void loop{number}({', '.join(parameters)}) {{")
            lines.append("for (long i = 0; i < count; i++) {")
            lines += [f"const unsigned char {name} = in{k}[i];" for k, name in enumerate(INPUTS)]
            lines += [*loop.values(), "}}"]
            columns = [f"in + {k} * n + at" for k in range(len(INPUTS))]
            columns += [f"out + {k} * n + at" for k in loop]
            calls.append(
                f"loop{number}({', '.join(columns)}, n - at < {_TILE} ? n - at : {_TILE});"
            )
        lines.append("void decide(const unsigned char *in, int *out, long n) {")
        lines += [f"for (long at = 0; at < n; at += {_TILE}) {{", *calls, "}}"]
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "rules.so")
            command = ["gcc", "-O3", "-march=native", "-shared", "-fPIC", "-xc", "-", "-o", library]
            subprocess.run(command, input="\n".join(lines), text=True, check=True)
            function = ctypes.CDLL(str(library)).decide

        def decide(flags: np.ndarray) -> np.ndarray:
            results = np.empty((len(self.chunks), flags.shape[1]), dtype=np.int32)
            function(flags.ctypes, results.ctypes, ctypes.c_long(flags.shape[1]))
            return results

        return decide

    def in_clips(self) -> Decider:
        """One fact holds the inputs; salience gives the order, and a match retracts its chunk's."""
        import clips

        engine = clips.Environment()
        engine.build(f"(deftemplate senses {' '.join(f'(slot {name})' for name in INPUTS)})")
        for index, rules in enumerate(self.chunks):
            engine.build(f"(defglobal ?*o{index}* = 0)")
            for position, (tests, option) in enumerate(rules):
                slots = " ".join(f"({INPUTS[k]} {str(wanted).upper()})" for k, wanted in tests)
                engine.build(
                    f"(defrule r{index}-{position} (declare (salience {-position}))"
                    f" ?open <- (open {index}) (senses {slots})"
                    f" => (retract ?open) (bind ?*o{index}* {option}))"
                )
        opened = " ".join(f"(open {index})" for index in range(len(self.chunks)))
        engine.build(f"(deffacts start {opened})")
        template = engine.find_template("senses")
        results = [engine.find_global(f"o{index}") for index in range(len(self.chunks))]

        def decide(senses: dict[str, bool]) -> tuple[str, ...]:
            engine.reset()
            template.assert_fact(**senses)
            engine.run()
            return tuple(OPTIONS[result.value] for result in results)

        return decide

    def in_py_trees(self) -> Decider:
        """A selector for each chunk, with one leaf for each rule."""
        from py_trees import behaviour, common, composites

        now: dict[str, bool] = {}
        results = ["none"] * len(self.chunks)

        class Leaf(behaviour.Behaviour):
            def __init__(self, chunk: int, rule: Rule) -> None:
                super().__init__("rule")
                self.chunk, (self.tests, self.option) = chunk, rule

            def update(self) -> common.Status:
                if not all(now[INPUTS[k]] == wanted for k, wanted in self.tests):
                    return common.Status.FAILURE
                results[self.chunk] = OPTIONS[self.option]
                return common.Status.SUCCESS

        selectors = [
            composites.Selector("chunk", False, [Leaf(index, rule) for rule in [*rules, ([], 0)]])
            for index, rules in enumerate(self.chunks)
        ]
        root = composites.Sequence("brain", False, selectors)

        def decide(senses: dict[str, bool]) -> tuple[str, ...]:
            now.update(senses)
            root.tick_once()
            return tuple(results)

        return decide
