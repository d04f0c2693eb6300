"""The subset is read into a typed tree, and what is outside it is refused at its line."""

import pytest

from gumption.portable import recordings, tree
from gumption.portable.reader import routine, routines


def read(tmp_path, body):
    path = tmp_path / "logic.py"
    head = "from gumption.portable import Floats\nLIMIT = 3\n"
    head += "def f(n: int, x: float, xs: Floats) -> float:\n"
    path.write_text(head + "".join(f"    {line}\n" for line in body.split("\n")))
    names = {}
    exec(compile(path.read_text(), path, "exec"), names)
    return routine(names["f"])


def test_a_whole_literal_or_constant_stands_for_a_float(tmp_path):
    comment, result = read(tmp_path, "# Two\n# lines.\nreturn x * -LIMIT").body
    assert comment == tree.Comment("Two lines.")
    assert result.value.operands[1] == tree.Constant(-3.0, "float")


def test_a_routine_comes_after_those_that_it_calls():
    found = routines(recordings.write_step)
    assert all(found.index(called) < k for k, each in enumerate(found) for called in each.calls)
    assert {r.name for r in found if r.body is None} == {"put", "end_line", "number_text"}


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("return n + x", 1),
        ("return n", 1),
        ("n = n / 2", 1),
        ("x = x % 2", 1),
        ("if n:\n    return x", 1),
        ("ys = [x]", 1),
        ("n = len(xs)", 1),
        ("return f(n, x, xs)", 1),
        ("if n > 0:\n    y = x\nreturn y", 3),
        ("if n > 0:\n    y = x\ny = x", 3),
        ("for k in range(n):\n    n -= 1", 2),
        ("for k in range(n):\n    k += 1", 2),
        ("for k in range(0, n, 2):\n    x += 1", 1),
        ("for y in xs:\n    x += y", 1),
    ],
)
def test_what_is_outside_the_subset_is_refused_at_its_line(body, line, tmp_path):
    with pytest.raises(SyntaxError) as caught:
        read(tmp_path, body)
    assert caught.value.lineno == 3 + line
