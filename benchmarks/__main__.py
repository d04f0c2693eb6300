"""`python -m benchmarks [SECTION...]` prints the tables of the manual's performance page."""

import argparse
import platform
from importlib import import_module

from benchmarks.harness import report_versions

SECTIONS = (
    "frame",
    "fuzzy",
    "fuzzy_routes",
    "rules",
    "lists",
    "teams",
    "trees",
    "runtime",
    "terrain",
    "navigation",
    "sight",
    "first_call",
    "evolution",
    "fitting",
    "export",
    "studio",
    "recording",
    "tables",
    "lsp",
    "growth",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of: {', '.join(SECTIONS)}")
sections = parser.parse_args().sections or SECTIONS
if unknown := set(sections) - set(SECTIONS):
    parser.error(f"there is no section called {', '.join(unknown)}")

if __name__ == "__main__":
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    report_versions("numpy", "llvmlite", "numba", label="With")
    for section in sections:
        import_module(f"benchmarks.{section}").run()
