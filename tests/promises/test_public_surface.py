"""The interface that programs may rely on, held to the list in `public_surface.txt`.

A line may be added to that list, or gain optional arguments. Any other change breaks programs.
"""

import dataclasses
import inspect
import re
from functools import cached_property
from importlib import import_module
from pathlib import Path

import click

import gumption
from docs.write_reference import GUIDES, NEVER_CONSTRUCTED
from gumption.cli import main
from gumption.export import source_code


def arguments(function):
    signature = inspect.signature(function)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def members(kind):
    for base in kind.__mro__:
        if base.__module__.startswith("gumption"):
            yield from (*vars(base), *inspect.get_annotations(base))


def python_surface():
    for module in map(import_module, GUIDES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            is_called = callable(thing) and name not in NEVER_CONSTRUCTED
            yield path + (arguments(thing) if is_called else "")
            for member in set(members(thing)) if inspect.isclass(thing) else ():
                if not member.startswith("_"):
                    value = getattr(thing, member, None)
                    is_method = inspect.isfunction(value) or inspect.ismethod(value)
                    yield f"{path}.{member}" + (arguments(value) if is_method else "")


def command_surface(command, path):
    places = [p.human_readable_name for p in command.params if isinstance(p, click.Argument)]
    yield " ".join([path, *places])
    for option in command.params:
        if isinstance(option, click.Option):
            yield from (f"{path} {flag}" for flag in (*option.opts, *option.secondary_opts))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from command_surface(command.get_command(context, name), f"{path} {name}")


# What a game can call in an export, by how each language declares it.
EXPORTED = {
    "c": r"^static inline [\w *]*?\b(guard_(?!brain_)\w+\([^{]*\)) \{",
    "csharp": r"^    public (?!void On)[\w ]*?(\w+\(.*?\))",
    "js": r"^  (?!constructor|if|for|while)([a-z]\w*\(.*?\)) \{",
    "gdscript": r"^func ([a-z]\w*\(.*?\))",
    "lua": r"^function GuardBrain[.:]([a-z]\w*\(.*?\))",
}


def tidy(declaration):
    return " ".join(declaration.split()).replace("( ", "(").replace(" )", ")")


def export_surface():
    brain = gumption.load(gumption.example("guard"))
    for language, pattern in EXPORTED.items():
        found = re.findall(pattern, source_code(brain, language), re.MULTILINE)
        yield from (f"export {language} {tidy(function)}" for function in found)


def surface():
    commands = command_surface(main, "$ gumption")
    return sorted([*python_surface(), *commands, *export_surface()])


def test_the_names_arguments_and_flags_are_those_promised():
    promised = Path(__file__).with_name("public_surface.txt").read_text().splitlines()
    assert surface() == promised


def test_every_public_function_class_method_and_property_has_a_docstring():
    bare = []
    for module in map(import_module, GUIDES):
        for name in module.__all__:
            thing = getattr(module, name)
            found = {name: thing} if callable(thing) else {}
            for member in members(thing) if inspect.isclass(thing) else ():
                value = getattr(thing, member, None)
                is_code = inspect.isroutine(value) or isinstance(value, property | cached_property)
                if is_code and not member.startswith("_"):
                    found[f"{name}.{member}"] = value
            # Dataclasses and named tuples make up a docstring from their signature.
            bare += [k for k, v in found.items() if (v.__doc__ or f"{k}(").startswith(f"{k}(")]
    assert bare == []


def test_importing_gumption_is_enough_to_reach_each_public_module():
    for name in GUIDES.keys() - {"gumption"}:
        # Not getattr, which would find a module that another test has imported.
        assert gumption.__getattr__(name.removeprefix("gumption.")).__name__ == name


def test_a_brain_describes_its_inputs():
    text = "input gap 0..9 default 2\ninput gun one of bow, axe\noutput near flag = gap < 3"
    model = gumption.loads(text).model
    found = [(p.name, p.kind, p.options, p.default) for p in model.inputs]
    assert found == [("gap", "number", (), 2), ("gun", "choice", ("bow", "axe"), None)]
    assert (model.inputs[0].low, model.inputs[0].high) == (0, 9)
    assert gumption.BrainError("no", model.named["near"].place).line == 3
    assert {part.place.source.path for part in model.parts} == {model.place.source.path}


def test_the_records_of_an_explanation_keep_their_fields():
    text = gumption.example("guard").read_text() + (
        "\noutput plan highest\n  rest = mood is calm\nnet n from pace to y\n  layer 1\noutput y\n"
    )
    why = gumption.loads(text).explain(sees_enemy=True, distance=9, health=50)
    chunk, outcome, states = why.chunks["legs"], why.outcomes["voice"], why.states["mood"]
    for record, names in [
        (why.inputs["health"], "value degrees"),
        (why.rules[0], "text strength block index path line"),
        (outcome, "method found value pulls"),
        (outcome.pulls[0], "term strength position"),
        (chunk, "searched context rules"),
        (chunk.rules[0], "text status reason degree"),
        (states, "before after flows"),
        (why.contests["plan"], "scores chosen kept_by"),
        (why.networks["n"], "layers"),
        (why.trace[0], "kind label status degree value writes index children remark reason line"),
    ]:
        assert {*names.split()} <= {field.name for field in dataclasses.fields(record)}
