from textwrap import dedent

import gumption
from gumption.analysis import check


def examined(text):
    """A brain and its findings. A line that ends in `# KIND` must have one, and no other may."""
    text = dedent(text)
    brain = gumption.loads(text)
    findings = check(brain)
    expected = [
        (number, kind)
        for number, line in enumerate(text.split("\n"), 1)
        for kind in line.partition("#")[2].split()
    ]
    assert sorted((found.line, found.kind) for found in findings) == sorted(expected)
    return brain, findings
