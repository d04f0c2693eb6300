"""Numbers at the ends of what a float can hold, in the forms that fuzzing found."""

import pytest

import gumption


def centroid_of(span, *terms):
    lines = [f"  t{k} {shape}" for k, shape in enumerate(terms)]
    rules = [f"  if on then y is t{k}" for k in range(len(terms))]
    text = ["input on flag", f"output y {span} by centroid", *lines, "rules all", *rules]
    return gumption.loads("\n".join(text))(on=True).y


def test_a_corner_a_hair_from_the_end_of_the_range_changes_nothing():
    # The second triangle lies under the first, whose centroid is the mean of its corners.
    found = centroid_of("0..10", "triangle 0 0 9", "triangle 1e-320 2e-320 3e-320")
    assert found == pytest.approx(3)


def test_a_very_wide_range_is_still_exact():
    assert centroid_of("0..9e99", "triangle 0 0 9e99") == pytest.approx(3e99)


def test_a_range_whose_moments_would_overflow_is_refused():
    with pytest.raises(gumption.BrainError, match="passes the limit") as caught:
        centroid_of("0..1e308", "triangle 0 0 1e308")
    assert caught.value.line == 2
