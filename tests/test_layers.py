"""Imports point one way, as the table on the architecture page says."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "gumption"
TABLE = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.M)
ROWS = {name: row for row, cell in enumerate(TABLE) for name in re.findall(r"`(\w+)", cell)}
# A class may name, in its annotations, the class whose methods make it.
FACTORIES = {
    "gumption.runtime.agent": "gumption.runtime.brain",
    "gumption.runtime.character": "gumption.runtime.brain",
    "gumption.runtime.crowd": "gumption.runtime.brain",
    "gumption.tape.value": "gumption.tape.builder",
}
# A public method that only passes its arguments to a tool above it, which it imports in the call.
SHORTCUTS = {
    ("gumption.runtime.brain", "gumption.plot.overview.draw"),
    ("gumption.runtime.brain", "gumption.pictures.picture"),
    ("gumption.runtime.brain", "gumption.pictures.ranges.resting_value"),
    ("gumption.runtime.explain.explanation", "gumption.pictures.picture"),
}


def imported(nodes, annotations=False):
    """The names imported at the top or in a function, and if asked those for annotations alone."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif annotations or not (
            isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        ):
            yield from imported(ast.iter_child_nodes(node), annotations)


def uses(folder):
    for path in [*PACKAGE.glob(f"{folder}/**/*.py"), *PACKAGE.glob(f"{folder}.py")]:
        for module in imported([ast.parse(path.read_text("utf-8"))]):
            if module.partition(".")[0] == "gumption":
                yield path.relative_to(PACKAGE), module


def test_the_architecture_page_lists_every_folder():
    found = {path.stem for path in PACKAGE.iterdir() if path.is_dir() or path.suffix == ".py"}
    assert {name for name in found if not name.startswith("_")} == set(ROWS)


@pytest.mark.parametrize("folder", ROWS)
def test_a_folder_imports_only_from_rows_below_it(folder):
    for path, module in uses(folder):
        if (".".join(["gumption", *path.with_suffix("").parts]), module) in SHORTCUTS:
            continue
        target = f"{module}.".split(".")[1]
        target = target if target in ROWS else "runtime"  # the names of the package itself
        assert target == folder or ROWS[target] > ROWS[folder], f"{path} imports {module}"


def import_graph(package):
    """What each module imports from the package: at its top, in functions or for annotations."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    paths = {module.removesuffix(".__init__"): path for module, path in paths.items()}
    graph = {}
    for module, path in paths.items():
        tree = ast.parse(path.read_text("utf-8"))
        at_run_time = {*imported([tree])}
        graph[module] = set()
        for name in imported([tree], annotations=True):
            target = name if name in paths else name.rpartition(".")[0]
            names_its_factory = name not in at_run_time and FACTORIES.get(module) == target
            is_allowed = names_its_factory or (module, name) in SHORTCUTS
            if target in paths and target != module and not is_allowed:
                graph[module].add(target)
    return graph


def test_no_modules_import_each_other_in_a_circle():
    TopologicalSorter(import_graph(PACKAGE)).prepare()  # its CycleError lists the circle


@pytest.mark.parametrize(
    "back",
    [
        "import game.a",
        "def f():\n    from game import a",
        "if TYPE_CHECKING:\n    from game.a import A",
    ],
)
def test_a_circle_is_found_however_it_is_imported(back, tmp_path):
    (tmp_path / "game" / "b").mkdir(parents=True)
    (tmp_path / "game" / "a.py").write_text("from game.b import B")
    (tmp_path / "game" / "b" / "__init__.py").write_text(back)
    assert import_graph(tmp_path / "game") == {"game.a": {"game.b"}, "game.b": {"game.a"}}


def is_public(name):
    """Whether the list of promises has this module, or this name in its module."""
    listed = (ROOT / "tests" / "promises" / "public_surface.txt").read_text("utf-8")
    return re.search(rf"^{re.escape(name)}([.(]|$)", listed, re.M) is not None


def test_demos_import_only_the_public_interface():
    for path in (PACKAGE / "demos").rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        names = {*imported([tree], annotations=True)}
        names |= {ast.unparse(n) for n in ast.walk(tree) if isinstance(n, ast.Attribute)}
        ours = {name for name in names if re.match(r"gumption\.(?!demos\b)[\w.]+$", name)}
        assert {name for name in ours if not is_public(name)} == set(), path


def test_navigation_knows_only_the_public_face_of_terrain():
    from gumption.terrain import Terrain

    private = {name for name in dir(Terrain([[0, 0], [0, 0]])) if re.match(r"_[a-z]", name)}
    for path in (PACKAGE / "navigation").rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        for name in imported([tree], annotations=True):
            assert not name.startswith("gumption.terrain") or is_public(name), path
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and "terrain" in ast.unparse(node.value):
                assert node.attr not in private, path


def test_only_the_kernels_package_uses_the_internals_of_numba():
    for path in PACKAGE.rglob("*.py"):
        if re.search(r"numba\.(core|extending)", path.read_text("utf-8")):
            assert path.parent == PACKAGE / "kernels", path


def test_internal_names_are_not_public():
    assert all(map(is_public, ["gumption.load", "gumption.ffll", "gumption.terrain.Terrain"]))
    internal = ["gumption.support", "gumption.support.files.replacing", "gumption.terrain.kernels"]
    assert not any(map(is_public, [*internal, "gumption.loa"]))


@pytest.mark.parametrize(
    ("program", "unwanted"),
    [
        ("import gumption", "llvmlite"),
        ("import gumption; gumption.load(gumption.example('guard'))(1, 2, 3)", "click"),
        ("from gumption.evolve import Evolution; Evolution(genes=3).ask()", "llvmlite"),
    ],
)
def test_heavy_libraries_load_only_when_needed(program, unwanted):
    output = subprocess.check_output(
        [sys.executable, "-c", f"{program}; import sys; print(*sys.modules)"], text=True
    )
    extras = {"numba", "PIL", "matplotlib", "pygame", "starlette", "dask", "vizdoom", "gymnasium"}
    assert not {*extras, unwanted} & set(output.split())
