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


def imported(nodes):
    """The modules that run on import or in a call; annotations alone do not count."""
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield from imported(ast.iter_child_nodes(node))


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


def test_demos_use_only_the_public_interface():
    private = r"gumption\.(runtime|lower|tape|native|formats|(evolve|terrain|studio)\.\w+\.)"
    assert [(path, module) for path, module in uses("demos") if re.match(private, module)] == []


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
