"""What a test does without a program that it needs."""

import os

import pytest


def missing(advice):
    if os.environ.get("GUMPTION_REQUIRE_TOOLS") == "1":
        pytest.fail(advice)
    pytest.skip(advice)
