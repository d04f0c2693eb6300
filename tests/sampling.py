"""For slow platforms: `pytest -p tests.sampling --cases N` runs fewer cases of each test."""

from collections import defaultdict

import pytest


def pytest_addoption(parser):
    parser.addoption("--cases", type=int, help="Run at most this many cases of each test.")


@pytest.hookimpl(trylast=True)  # after -k has chosen
def pytest_collection_modifyitems(config, items):
    if most := config.getoption("cases"):
        tests = defaultdict(list)
        for item in items:
            tests[item.nodeid.partition("[")[0]].append(item)
        kept = {cases[k * len(cases) // most] for cases in tests.values() for k in range(most)}
        config.hook.pytest_deselected(items=[item for item in items if item not in kept])
        items[:] = [item for item in items if item in kept]
