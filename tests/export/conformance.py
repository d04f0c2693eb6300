"""Many exported brains in one run of a compiler, checked against the library."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

import gumption
from gumption.export import source_code
from tests.export.tools import LANGUAGES, SUFFIXES, build, run
from tests.random_models import random_inputs

TOLERANCE = 1e-9  # of each output's range


@dataclass
class Case:
    """A brain and the inputs of one agent's successive steps."""

    label: str
    brain: gumption.Brain
    rows: np.ndarray
    sources: dict = field(default_factory=dict)

    @classmethod
    def of(cls, label, brain, steps, hold=1):
        """Random inputs, each row kept for `hold` steps so that clocks and states get going."""
        ranged = (
            part if np.isfinite(part.high - part.low) else replace(part, low=-10, high=10)
            for part in brain.model.inputs
        )
        columns = random_inputs(replace(brain.model, parts=tuple(ranged)), steps // hold)
        rows = np.array([columns[part.name] for part in brain.model.inputs], dtype=float)
        return cls(
            label, brain, np.repeat(rows.reshape(len(columns), steps // hold).T, hold, axis=0)
        )

    @cached_property
    def text(self):
        return "".join(" ".join(map(repr, row)) + "\n" for row in self.rows.tolist())

    @cached_property
    def expected(self):
        return decisions(self.brain, self.brain.agent(seed=0), self.rows)

    def source(self, language, name):
        if (language, name) not in self.sources:
            main = language not in ("gdscript", "js")
            self.sources[language, name] = source_code(self.brain, language, name=name, main=main)
        return self.sources[language, name]

    def assert_agrees(self, found):
        expected = self.expected
        assert found.size == expected.size, self.label
        for part, mine, theirs in zip(
            self.brain.model.outputs, found.reshape(expected.shape).T, expected.T, strict=True
        ):
            width = getattr(part, "high", 1) - getattr(part, "low", 0)
            allowed = {"rtol": TOLERANCE, "atol": TOLERANCE}
            if np.isfinite(width):  # a value may still lie far outside its range
                allowed = {"rtol": 1e-13, "atol": TOLERANCE * width}
            np.testing.assert_allclose(mine, theirs, **allowed, err_msg=f"{self.label} {part.name}")


def decisions(brain, agent, rows):
    """The library's outputs for each row, with choices as indexes."""
    options = [brain.choices.get(part.name) for part in brain.model.outputs]
    names = [part.name for part in brain.model.inputs]
    steps = [agent.step(dict(zip(names, row, strict=True)), 1 / 60) for row in rows.tolist()]
    steps = [[x for it in step for x in (it if type(it) is tuple else [it])] for step in steps]
    return np.array(
        [[o.index(x) if o else x for o, x in zip(options, step, strict=True)] for step in steps],
        dtype=float,
    )


def numbers(text):
    return np.array(text.split(), dtype=float)


# Node and Godot are slow to start, so a driver steps each brain in turn, and numbers go as bits.
_JS_DRIVER = """
import fs from "node:fs";
for (const [k, steps] of %s.entries()) {
  const agent = new (await import(`./b${k}.mjs`))[`B${k}Brain`](0);
  const given = new Float64Array(new Uint8Array(fs.readFileSync(`b${k}.in`)).buffer).values();
  const results = [];
  for (let step = 0; step < steps; step++) {
    for (const name in agent.inputs) agent.inputs[name] = given.next().value;
    agent.step(1 / 60);
    for (const name in agent.outputs) results.push(+agent.outputs[name]);
  }
  fs.writeFileSync(`b${k}.out`, new Float64Array(results));
}
"""

_GODOT_DRIVER = """
extends SceneTree

func fields(agent, section):
	var names = []
	if agent.get(section):
		for property in agent.get(section).get_property_list():
			if property.usage & PROPERTY_USAGE_SCRIPT_VARIABLE:
				names.append(property.name)
	return names

func _initialize():
	quit()
	var steps = %s
	for k in steps.size():
		var agent = load("res://b" + str(k) + ".gd").new(0)
		var given = File.new()
		var results = File.new()
		given.open("res://b" + str(k) + ".in", File.READ)
		results.open("res://b" + str(k) + ".out", File.WRITE)
		var inputs = fields(agent, "inputs")
		var outputs = fields(agent, "outputs")
		for step in steps[k]:
			for name in inputs:
				var x = given.get_double()
				agent.inputs.set(name, int(x) if agent.inputs.get(name) is int else x)
			agent.step(1.0 / 60.0)
			for name in outputs:
				results.store_double(float(agent.outputs.get(name)))
		results.close()
"""


def _driver(language, cases):
    names = [f"b{k}" for k in range(len(cases))]
    if language == "c":
        lines = [f'#define main main_{n}\n#include "{n}.h"\n#undef main' for n in names]
        lines += ["int main(void) {"]
        lines += [
            f'if (!freopen("{n}.txt", "r", stdin) || main_{n}()) return 1;\nputs("#");'
            for n in names
        ]
        return "\n".join([*lines, "return 0; }\n"])
    if language == "csharp":
        calls = "".join(
            f'System.Console.SetIn(new System.IO.StreamReader("{n}.txt"));\n'
            f'if ({n.upper()}Brain.Main() != 0) return 1;\nSystem.Console.WriteLine("#");\n'
            for n in names
        )
        return f"static class Driver {{ static int Main() {{\n{calls}return 0; }} }}"
    if language == "lua":
        return "".join(f'io.input("{n}.txt") dofile("{n}.lua") print("#")\n' for n in names)
    return (_JS_DRIVER if language == "js" else _GODOT_DRIVER) % [len(case.rows) for case in cases]


def results_of(target, cases, folder):
    language, paths = LANGUAGES[target], []
    for k, case in enumerate(cases):
        paths.append(folder / f"b{k}{SUFFIXES[language]}")
        paths[-1].write_text(case.source(language, f"b{k}"), encoding="utf-8")
        (folder / f"b{k}.txt").write_text(case.text)
        (folder / f"b{k}.in").write_bytes(case.rows.tobytes())
    driver = folder / f"driver{SUFFIXES[language]}"
    driver.write_text(_driver(language, cases))
    printed = run(folder, *build(target, folder, driver, *paths)).stdout
    if language in ("js", "gdscript"):
        return [np.fromfile(path.with_suffix(".out")) for path in paths]
    return [numbers(text) for text in printed.split("#")[:-1]]


def assert_conforms(target, cases, folder):
    failures = []
    for case, found in zip(cases, results_of(target, cases, folder), strict=True):
        try:
            case.assert_agrees(found)
        except AssertionError as failure:
            failures.append(str(failure))
    assert not failures, "\n".join(failures)
