import pytest

from curator_flask.scoring.heights import scale_bars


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
    assert scale_bars(values, comparable, lower_is_better) == wanted
