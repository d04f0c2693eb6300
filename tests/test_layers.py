"""Imports point one way, as the table on the architecture page says."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "src" / "gumption"
TABLE = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"), re.M)
ROWS = {name: row for row, cell in enumerate(TABLE) for name in re.findall(r"`(\w+)", cell)}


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
        target = f"{module}.".split(".")[1]
        target = target if target in ROWS else "runtime"  # the names of the package itself
        assert target == folder or ROWS[target] > ROWS[folder], f"{path} imports {module}"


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
