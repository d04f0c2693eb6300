"""The manual's examples run, and its links lead somewhere.

Each page runs in an empty folder. A fence with title="NAME" is first written to that file, Python
fences run in order in one namespace unless marked `notest`, and so do the commands in `console`
fences. Under a command stands all that it prints, so nothing there means that it prints nothing.
There are two ways to leave out what changes from run to run:

- `...` stands for one number, or for its last digits.
- A command that ends in `# progress not shown` is followed by its standard output alone.
"""

import re
import shlex
import sys
import types
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner

from docs import write_reference
from gumption.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")]
PAGES += sorted((ROOT / "docs").glob("*.md"))
FENCE = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRESS_NOT_SHOWN = "# progress not shown"


def examples(page):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [
        (language, options, body)
        for language, options, body in fences
        if "notest" not in options and (language in ("python", "console") or "title" in options)
    ]


def assert_shows(shown, printed):
    """The same lines in the same order, but for spaces at their ends and numbers left as `...`."""
    shown, printed = ([line.rstrip() for line in t.rstrip().splitlines()] for t in (shown, printed))
    for index, (ours, theirs) in enumerate(zip(shown, printed, strict=False)):
        pattern = re.escape(ours).replace(re.escape("..."), r"-?[\d.,]+")
        if re.search(r"\w", ours) and re.fullmatch(pattern, theirs):
            shown[index] = theirs
    assert "\n".join(shown) == "\n".join(printed)


def run_console(body):
    before, *commands = re.split(r"^\$ ", body, flags=re.MULTILINE)
    assert not before
    for command, _, shown in (text.partition("\n") for text in commands):
        program, *arguments = shlex.split(command, comments=True)
        assert program == "gumption", f"only gumption runs in a console fence, not: {command}"
        result = CliRunner().invoke(main, arguments)
        print(f"$ {command}\n{result.output}", end="")  # which pytest shows after a failure
        assert result.exit_code == 0
        if command.endswith(PROGRESS_NOT_SHOWN):
            assert shown and result.stderr
            assert_shows(shown, result.stdout)
        else:
            assert_shows(shown, result.output)
        for flag, value in pairwise(arguments):
            if flag in ("-o", "--picture", "--plot"):
                assert Path(value).stat().st_size > 0


@pytest.mark.parametrize(
    ("shown", "printed"),
    [
        ("", "x = 1"),
        ("x = 1", "x = 12"),
        ("x = 1", "x = 1\ny = 2"),
        ("y = 2\nx = 1", "x = 1\ny = 2"),
        ("...", "1"),
        ("x = 1\n...", "x = 1\ny = 2"),
        ("x ...", "x = 1"),
        ("z = ...", "x = 1"),
        ("x = 2...", "x = 1.25"),
    ],
)
def test_output_that_is_shown_wrongly_or_in_part_is_caught(shown, printed):
    with pytest.raises(AssertionError):
        assert_shows(shown, printed)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda p: p.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    module = types.ModuleType("page")
    monkeypatch.setitem(sys.modules, "page", module)
    for language, options, body in examples(page):
        if title := re.search(r'title="(.+?)"', options):
            Path(title[1]).write_text(body, encoding="utf-8")
        elif language == "python":
            exec(compile(body, page.name, "exec"), vars(module))
        else:
            run_console(body)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    text = FENCE.sub("", page.read_text(encoding="utf-8"))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if f"({path})" not in readme] == []


def test_the_reference_is_up_to_date():
    page = write_reference.PAGE.read_text(encoding="utf-8")
    assert page == write_reference.reference(), "Run: python docs/write_reference.py"
