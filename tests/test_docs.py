"""The manual's examples run, and its links lead somewhere.

Each page runs in an empty folder. A fence with title="NAME" is first written to that file, Python
fences run in order in one namespace unless marked `notest`, and so do `$ gumption` lines.
"""

import re
import shlex
import sys
import types
from pathlib import Path

import pytest
from click.testing import CliRunner

from gumption.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w+)([^\n]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    fences = FENCE.findall(page.read_text(encoding="utf-8"))
    return [
        (language, options, body)
        for language, options, body in fences
        if "notest" not in options and (language in ("python", "console") or "title" in options)
    ]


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
            for command, shown in re.findall(r"^\$ gumption (.*)\n((?:[^$].*\n|\n)*)", body, re.M):
                result = CliRunner().invoke(main, shlex.split(command, comments=True))
                assert result.exit_code == 0, f"{command}\n{result.output}"
                for line in shown.splitlines():
                    assert line.strip() in result.output or "..." in line, command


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
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
