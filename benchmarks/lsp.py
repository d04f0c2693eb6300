"""How long an editor waits for `gumption lsp`, from an edit of veteran.brain to the answer.

A real client talks to a real server. The peer is `gumption.loads` on the same text in this
process, which is the least that an error message can cost.
"""

import asyncio
import statistics
import time

import gumption
from benchmarks.harness import duration, ratio, report, require
from tests.lsp.client import Editor, spanned

ROUNDS = 21
URI = "untitled:veteran"


def run():
    text, editor = gumption.example("veteran").read_text("utf-8"), Editor()
    broken = text + "let late = health is "

    def load():
        gumption.loads(text)

    def good():
        editor.type(URI, text)
        require(editor.diagnostics(URI) == [], "the example loads")

    def misspelt():
        editor.type(URI, wrong := text + "let late = helth")
        [error] = editor.diagnostics(URI)
        require(spanned(wrong, error.range) == "helth", "the error is at the misspelt name")

    def complete():
        editor.type(URI, broken)
        items = editor.ask("completion", URI, "let late = health is |")
        require([item.label for item in items[:2]] == ["low", "full"], "terms are suggested")

    def start_check():
        good()
        editor.wait(asyncio.sleep(0.5))

    def finish_errors():
        editor.ask("documentSymbol", URI)
        editor.wait(asyncio.sleep(0.1))

    def median(job, before):
        seconds = []
        for _ in range(ROUNDS):
            before()
            start = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds)

    good()
    cases = {
        "`gumption.loads`": (load, finish_errors),
        "An edit that loads": (good, finish_errors),
        "The same, while `check` runs": (good, start_check),
        "An edit with an error": (misspelt, finish_errors),
        "An edit and its completions": (complete, finish_errors),
    }
    times = {name: median(*case) for name, case in cases.items()}
    editor.quit()
    report(
        f"The language server on veteran.brain, as the median of {ROUNDS}",
        ("Case", "Time", "× loading"),
        ((name, duration(t), ratio(t / times["`gumption.loads`"])) for name, t in times.items()),
    )
