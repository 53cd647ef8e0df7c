import pytest

from curator_flask.i18n import figures


@pytest.mark.parametrize(
    ("part", "whole", "shown"),
    [(0, 0, "—"), (0, 9, "0.0%"), (1, 16, "6.3%"), (9999, 10000, "99.9%"), (1, 10000, "0.1%"), (7, 7, "100.0%")],
)
def test_percent(part, whole, shown):
    assert figures.percent(part, whole) == shown


@pytest.mark.parametrize(
    ("usd", "shown"),
    [(None, "—"), (0, "$0.00"), (0.4, "$0.40"), (0.012345, "$0.0123"), (1e-9, "$0.000000001"), (1234.565, "$1,234.57")],
)
def test_dollars(usd, shown):
    assert figures.dollars(usd) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"), [(None, "—"), (0.04, "0.04 s"), (41.66, "41.7 s"), (59.97, "1 min 0 s"), (7384, "2 h 3 min")]
)
def test_duration(seconds, shown):
    assert figures.duration(seconds) == shown


def test_dollars_in_a_column_line_up():
    column = [12.3456, 0.00185, None]
    assert [figures.dollars(usd, column) for usd in column] == ["$12.34560", "$0.00185", "—"]


def test_intervals_round_outwards_and_a_p_under_the_line_stays_under_it():
    assert figures.interval((0.8996, 0.9501)) == "89.9% to 95.1%"
    assert figures.points_interval((-0.0001, 0.2)) == "−0.1 to +20.0"
    assert [figures.p_value(p) for p in (0.04996, 0.0004, 1)] == ["0.049", "< 0.001", "1.000"]
