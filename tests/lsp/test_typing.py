"""Any line may be half typed."""

import random
import re
from pathlib import Path

import gumption
from gumption.lsp.completion import complete
from gumption.lsp.hover import hover
from gumption.lsp.index import Index
from gumption.support.errors import Source
from tests.lsp.test_lists import CAMP

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join(
    (DOCS / f"{page}.md").read_text("utf-8") for page in ("language", "lists", "teams")
)
TEXTS = re.findall(r"^```brain[^\n]*\n(.*?)^```", MANUAL, re.M | re.S)


def test_a_cut_line_leaves_the_inputs_of_other_lines_known():
    generator = random.Random(0)
    for text in [*TEXTS, CAMP, gumption.example("watchman").read_text("utf-8")] * 25:
        lines = text.splitlines()
        at = generator.randrange(len(lines))
        others = "\n".join(lines[:at] + lines[at + 1 :])
        lines[at] = lines[at][: generator.randint(0, len(lines[at]))]
        lines[at] += generator.choice(["", "", " ", "(", '"', ".", ",", " of", " is ", " ="])
        index = Index(Source("<text>", "\n".join(lines)))
        assert {*re.findall(r"^input (\w+)", others, re.M)} <= index.values.keys()
        typed, _ = complete(index, at + 1, len(lines[at]) + 1)
        assert typed.column + typed.length == len(lines[at]) + 1
        for token, definition in index.references.items():
            assert definition.place.text.strip()[:99] in hover(index, token)
