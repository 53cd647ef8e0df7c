"""The grouped chart's heights: the best on a metric is 100, and taller is always better."""

from collections.abc import Sequence

STUB = 3.0


def heights(values: Sequence[float | None], comparable: Sequence[bool], lower_is_better: bool) -> list[float | None]:
    """The best is taken among the `comparable` ones, if any: a model that was stopped early is cheap for that alone."""
    known = [value for value in values if value is not None]
    rivals = [value for value, counts in zip(values, comparable, strict=True) if counts and value is not None] or known
    best = (min if lower_is_better else max)(rivals, default=0)

    def height(value: float) -> float:
        if not lower_is_better:
            return 100 * value / max(best, value) if value else 0
        return 100 if value <= best else 100 * best / value or STUB

    return [None if value is None else height(value) for value in values]
