"""`python -m benchmarks.navigation [--quick] [PART...]` runs parts of this section."""

import argparse

from benchmarks.navigation import PARTS, run

parser = argparse.ArgumentParser(prog="python -m benchmarks.navigation", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(PARTS)}")
parser.add_argument("--quick", action="store_true", help="try a tenth of the problems")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"there is no part called {', '.join(unknown)}")
run(options.parts or PARTS, options.quick)
