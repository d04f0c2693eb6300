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

    def in_c(self) -> Callable[[np.ndarray], np.ndarray]:
        """The same ifs under gcc -O2, from Booleans (inputs, n) to indexes (chunks, n)."""
        lines = ["void decide(const _Bool *restrict in, int *restrict out, long n) {"]
        lines.append("for (long i = 0; i < n; i++) {")
        lines += [f"const _Bool {name} = in[{k} * n + i];" for k, name in enumerate(INPUTS)]
        for index, rules in enumerate(self.chunks):
            for tests, option in rules:
                condition = " && ".join("!" * (not wanted) + INPUTS[k] for k, wanted in tests)
                lines.append(f"if ({condition}) out[{index} * n + i] = {option}; else")
            lines.append(f"out[{index} * n + i] = 0;")
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "rules.so")
            command = ["gcc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", library]
            subprocess.run(command, input="\n".join([*lines, "}}"]), text=True, check=True)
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
