"""Scales the bars of the grouped chart, so that the best on a metric is 100 and taller is always better."""

from collections.abc import Sequence

# Where lower is better and the best value is zero, such as a free model's cost, every other bar would have no height.
STUB_HEIGHT = 3.0


def scale_bars(values: Sequence[float | None], comparable: Sequence[bool], lower_is_better: bool) -> list[float | None]:
    """Return the height of each value's bar, from 0 to 100, or None for an unknown value.

    The best is taken among the `comparable` values, if any: a model that was stopped early is cheap for that alone.
    """
    known_values = [value for value in values if value is not None]
    comparable_values = [
        value for value, is_comparable in zip(values, comparable, strict=True) if is_comparable and value is not None
    ]
    candidates = comparable_values or known_values
    best = min(candidates, default=0) if lower_is_better else max(candidates, default=0)
    return [None if value is None else _scale_bar(value, best, lower_is_better) for value in values]


def _scale_bar(value: float, best: float, lower_is_better: bool) -> float:
    if not lower_is_better:
        return 100 * value / max(best, value) if value else 0
    if value <= best:
        return 100
    height = 100 * best / value
    return height or STUB_HEIGHT
