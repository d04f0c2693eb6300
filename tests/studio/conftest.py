from contextlib import ExitStack

import pytest

import gumption
from gumption.studio.editing import drafts
from gumption.studio.launch import Studio
from gumption.studio.session import Session
from gumption.studio.views.findings import Checker
from tests.required import program
from tests.studio.helpers import SHIP, WALKER

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(autouse=True)
def draft_folder(tmp_path_factory, monkeypatch):
    """Unsaved edits are kept here, and not among the user's own."""
    folder = tmp_path_factory.mktemp("drafts")
    monkeypatch.setattr(drafts, "folder", lambda: folder)
    return folder


@pytest.fixture(autouse=True)
def no_findings():
    """Each edit would start a process for `check`, which is most of what a page's test costs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Checker, "findings", lambda *_: [])
        patch.setattr(Checker, "tests", lambda *_: [])
        yield patch


@pytest.fixture
def ship(tmp_path):
    path = tmp_path / "ship.brain"
    path.write_text(SHIP, newline="\n")
    return path


@pytest.fixture
def walker(tmp_path):
    path = tmp_path / "walker.brain"
    path.write_text(WALKER, newline="\n")
    return path


@pytest.fixture
def serve():
    """Starts a studio on a file, and gives its address."""
    with ExitStack() as stack:

        def start(path):
            session = Session.of_brain(gumption.load(path), history=3600)
            return stack.enter_context(Studio(session, 0, False)).url

        yield start


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page(viewport={"width": 1366, "height": 768})


@pytest.fixture
def page(tab):
    """A page that must log nothing, and fetch nothing from anywhere else."""
    problems = []
    listeners = {
        "console": lambda message: problems.append(message.text),
        "pageerror": lambda error: problems.append(error.stack),
        "request": lambda r: r.url.startswith("http://127.0.0.1:") or problems.append(r.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.goto("about:blank")
    assert problems == []
