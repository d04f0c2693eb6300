import pytest


def grid(heights, cellsize="2", corner=(0, 0)):
    header = f"ncols 2\nnrows 2\nxllcorner {corner[0]}\nyllcorner {corner[1]}\n"
    return f"{header}cellsize {cellsize}\n{heights}\n"


@pytest.mark.parametrize(
    ("heights", "decimal", "expected"),
    [
        ("1.250 980\n1.300 990,5", ",", [1250, 980, 1300, 990.5]),
        ("1.250 980\n1.300 990,5", ".", [1.25, 980, 1.3, 990.5]),
        ("1.250 980\n1.300 990", ",", [1250, 980, 1300, 990]),
        ("1.250 980\n1.300 990", None, [1.25, 980, 1.3, 990]),
        ("1.250 980\n1.300 1.990,5", None, [1250, 980, 1300, 1990.5]),
        ("1,250 980\n1,300 990.5", None, [1250, 980, 1300, 990.5]),
        ("1,250 980\n1,300 990,5", None, [1.25, 980, 1.3, 990.5]),
    ],
)
def test_a_grid_has_one_decimal_mark(load, heights, decimal, expected):
    terrain = load("m.asc", grid(heights, "2.5"), decimal=decimal)
    assert terrain.heights.ravel().tolist() == expected and terrain.cell_size == (2.5, 2.5)


@pytest.mark.parametrize("heights", ["1.250 980\n1.300 990,5", "1,250 980\n1,300 990"])
def test_heights_in_doubt_are_refused(load, heights):
    with pytest.raises(ValueError, match=r"line 6: value 1.*give decimal"):
        load("m.asc", grid(heights))


def test_the_option_settles_the_header_too(load):
    text = grid("1,5 2\n3 4", "1.000")
    with pytest.raises(ValueError, match=r"line 5: cellsize.*give decimal"):
        load("m.asc", text)
    assert load("m.asc", text, decimal=",").cell_size == (1000, 1000)
    with pytest.raises(ValueError, match="decimal must be"):
        load("m.asc", text, decimal="comma")


@pytest.mark.parametrize(
    ("cellsize", "degrees"),
    [("0.0833333333", 1 / 12), ("0.041667", 1 / 24), ("0,166666667", 1 / 6)],
)
def test_arc_minutes_become_metres(load, cellsize, degrees):
    terrain = load("m.asc", grid("1 2\n3 4", cellsize, (10, 45 - degrees)))
    # The lengths of a degree of longitude and of latitude at 45° on WGS 84.
    assert terrain.cell_size == pytest.approx((78_847 * degrees, 111_132 * degrees), rel=1e-4)


def test_a_size_that_may_be_degrees_is_refused(load):
    with pytest.raises(ValueError, match="may be in degrees; give cell_size"):
        load("m.asc", grid("1 2\n3 4", "0.25", (10, 45)))
    for corner in ((0, 0), (500_000, 4_000_000)):
        assert load("m.asc", grid("1 2\n3 4", "0.25", corner)).cell_size == (0.25, 0.25)
    assert load("m.asc", grid("1 1.1\n1.1 1.2", "0.25", (10, 45))).cell_size == (0.25, 0.25)


def test_two_decimal_marks_that_leave_no_doubt_are_both_read(load):
    assert load("m.asc", grid("1.5 2,5\n3 4")).heights.ravel().tolist() == [1.5, 2.5, 3, 4]
