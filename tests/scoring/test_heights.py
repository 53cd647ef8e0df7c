import pytest

from curator_flask.scoring.heights import heights
from curator_flask.scoring.power import smallest_gap


@pytest.mark.parametrize(
    ("values", "comparable", "lower_is_better", "wanted"),
    [
        ([80, 40, None], [1, 1, 1], False, [100, 50, None]),
        ([0, 0], [1, 1], False, [0, 0]),
        ([2, 8, None], [1, 1, 1], True, [100, 25, None]),
        ([0, 8], [1, 1], True, [100, 3]),
        ([2, 8, 0.1], [1, 1, 0], True, [100, 25, 100]),
        ([2, 8], [0, 0], True, [100, 25]),
    ],
)
def test_best_is_100_and_taller_is_better(values, comparable, lower_is_better, wanted):
    assert heights(values, comparable, lower_is_better) == wanted


def test_more_cases_show_smaller_gaps_and_a_handful_show_none():
    assert [smallest_gap(cases) for cases in (5, 20, 100, 1000)] == pytest.approx([None, 0.392, 0.125, 0.04], abs=0.001)
