"""The parts of each of the five answers: a conclusion, a sentence or two, a table, and the statistics behind them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from curator_flask.results.model_result import ModelResult


class ModelRow(NamedTuple):
    model: ModelResult
    cells: list[str]


@dataclass(frozen=True)
class ModelTable:
    """A row for each of some models. The `headings` are those of the cells, which follow the model's name."""

    headings: list[str]
    rows: list[ModelRow]
    has_figures: bool = False  # Whether its cells are figures rather than sentences.

    def describe_row(self, row: ModelRow) -> str:
        """Return a row's cells as one text, for a place that has no columns."""
        if not self.has_figures:
            return " ".join(row.cells)
        return "; ".join(f"{heading}: {cell}" for heading, cell in zip(self.headings, row.cells, strict=True) if cell)


@dataclass(frozen=True)
class Answer:
    """One answer. A page folds away its `details` and `detail_table`, so nothing in them may overturn the rest."""

    conclusion: str
    sentences: Sequence[str] = ()
    table: ModelTable | None = None
    details: Sequence[str] = ()
    detail_table: ModelTable | None = None

    @property
    def opening(self) -> str:
        return " ".join([self.conclusion, *self.sentences])

    @property
    def text(self) -> str:
        """Its opening and its table as one paragraph."""
        if self.table is None:
            return self.opening
        rows = (f"{row.model.name} – {self.table.describe_row(row).removesuffix('.')}." for row in self.table.rows)
        return " ".join([self.opening, *rows])
