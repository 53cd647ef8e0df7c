from decimal import Decimal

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
    [(None, "—"), (0, "$0.00"), (0.4, "$0.40"), (0.012345, "$0.012"), (1e-9, "$0.000000001"), (1234.565, "$1,234.57")],
)
def test_dollars(usd, shown):
    assert figures.dollars(usd) == shown


@pytest.mark.parametrize(
    ("seconds", "shown"), [(None, "—"), (0.04, "0.04 s"), (41.66, "41.7 s"), (59.97, "1 min 0 s"), (7384, "2 h 3 min")]
)
def test_duration(seconds, shown):
    assert figures.duration(seconds) == shown


def test_dollars_get_more_digits_only_where_two_amounts_would_look_the_same():
    column = [4.05, 0.00185, None, 1.141, 1.144, 2.0000001, 2, 0]
    shown = ["$4.05", "$0.0019", "—", "$1.141", "$1.144", "$2.00", "$2.00", "$0.00"]
    assert [figures.dollars(usd, column) for usd in column] == shown


@pytest.mark.parametrize(
    ("usd", "shown"), [(None, "—"), (0.0412, "$0.041"), (33.75, "$33.75"), (99.999, "$100"), (3375.4, "$3,375")]
)
def test_forecast(usd, shown):
    assert figures.forecast(usd) == shown


@pytest.mark.parametrize(
    ("usd", "code", "shown"), [(24.3912, "BRL", "R$131.71"), (1912.5, "BRL", "R$10,330"), (2, "CHF", "CHF 10.80")]
)
def test_converted_forecast_is_the_dollars_as_shown_times_the_rate(usd, code, shown):
    assert figures.converted_forecast(usd, Decimal("5.40"), code) == shown


def test_converted_gap_is_the_one_between_the_figures_as_shown():
    rate = Decimal("5.43")
    assert [figures.converted_forecast(usd, rate, "BRL") for usd in (182.925, 48.66)] == ["R$994", "R$264.22"]
    assert figures.converted_gap(48.66, 182.925, rate, "BRL") == "R$730"
    assert figures.converted_gap(107, 106, Decimal("0.92"), "EUR") == ""


def test_intervals_round_outwards_and_a_p_under_the_line_stays_under_it():
    assert figures.interval((0.8996, 0.9501)) == "89.9% to 95.1%"
    assert figures.points_interval((-0.0001, 0.2)) == "−0.1 to +20.0"
    assert [figures.p_value(p) for p in (0.04996, 0.0004, 1)] == ["0.049", "< 0.001", "1.000"]
