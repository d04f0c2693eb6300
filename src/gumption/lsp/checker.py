"""The process that runs `check`: a path and its text come in as JSON, and findings go out."""

from __future__ import annotations

import json
import sys
import warnings
from dataclasses import replace

from gumption.analysis import check
from gumption.lsp.index import read_quietly
from gumption.runtime.brain import Brain
from gumption.support.errors import Source


def main() -> None:
    path, text = json.load(sys.stdin)
    warnings.simplefilter("ignore")  # the server has shown them already
    rows = []
    for found in check(Brain(read_quietly(Source(path, text)))):
        message = str(replace(found, path=None)).removeprefix(f"{found.kind}: ")
        rows.append(
            [found.kind, message.replace("\n  ", "\n"), found.path, found.line, found.column]
        )
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()
