"""Loads the matrix of cases by models, a page at a time.

A page begins at a case's position, so that it costs the same anywhere in any job.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, cast, exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.step_conditions import BREAKS_A_GATE
from curator_flask.db.tables import CaseTag, Job, JobCase, StepResult, StepStatus
from curator_flask.jobs import job_cases
from curator_flask.names import fold
from curator_flask.results import field_results
from curator_flask.results.field_results import JobField
from curator_flask.scoring.grids import Share
from graders import Flag

CASES_PER_PAGE = 25
IS_WRONG = FINAL_GRADE.is_(False)
IS_ERROR = StepResult.status == StepStatus.ERROR
IS_NEAR_MISS = (StepResult.flag == Flag.NEAR_MISS) & IS_WRONG


class Show(StrEnum):
    """The kinds of case that the matrix can be narrowed to."""

    WRONG = "wrong"
    ERRORS = "errors"
    DISAGREE = "disagree"  # The models differ at some step.
    NOBODY = "nobody"  # No model got some step right.
    NEAR_MISS = "near_miss"
    GATES = "gates"


@dataclass(frozen=True)
class Filters:
    """What the user has narrowed the matrix to."""

    lane_ids: Sequence[int]  # The models to show, and to judge the filter by.
    show: str = ""  # A value of `Show`. Any other text shows every case.
    step: int | None = None  # A step's position.
    tag: str = ""
    field: JobField | None = None  # Only the cases in which it is wrong.


@dataclass(frozen=True)
class MatrixCell:
    """One step of one case on one model, counted over its trials."""

    trials: int
    right: int
    wrong: int
    errors: int
    skipped: int
    near_misses: int
    marked: int
    violations: int
    opens: int  # The id of the step result that is most worth a look.

    @property
    def kind(self) -> str:
        """The name of the sign that the cell shows."""
        if self.violations:
            return "gate"
        if self.wrong:
            return "near" if self.near_misses == self.wrong else "wrong"
        if self.right == self.trials or (self.right and not self.errors + self.skipped):
            return "right"
        if self.errors:
            return "error"
        return "skipped" if self.skipped else "ungraded"


@dataclass(frozen=True)
class MatrixPage:
    """One page of the matrix."""

    labels: dict[int, str]  # The cases' labels by position, in order.
    cells: dict[tuple[int, int, int], MatrixCell]  # By case position, lane id and step position.
    has_earlier: bool
    has_later: bool


def load_page(session: Session, job: Job, filters: Filters, after: int = 0, before: int | None = None) -> MatrixPage:
    """Load the matching cases that come just before one position, if it is given, or else just after the other."""
    matching = select(JobCase.position).where(JobCase.job_id == job.id, *_build_case_conditions(session, job, filters))
    field_shares = field_results.count_by_case(session, job, filters.field) if filters.field else None
    if field_shares is not None:
        wrong_cases = {case for lane in filters.lane_ids for case, share in field_shares[lane].items() if share.wrong}
        matching = matching.where(JobCase.position.in_(wrong_cases))
    if before:
        nearest_first = matching.where(JobCase.position < before).order_by(JobCase.position.desc())
    else:
        nearest_first = matching.where(JobCase.position > after).order_by(JobCase.position)
    nearest = list(session.scalars(nearest_first.limit(CASES_PER_PAGE + 1)))
    has_more = len(nearest) > CASES_PER_PAGE
    positions = sorted(nearest[:CASES_PER_PAGE])
    labels = job_cases.load_labels(session, job, positions)
    cells = _load_cells(session, filters, positions)
    return MatrixPage(
        labels={position: labels[position] for position in positions},
        cells=cells if field_shares is None else _narrow_to_field(cells, field_shares),
        has_earlier=has_more if before else after > 0,
        has_later=bool(before) or has_more,
    )


def _select_results(filters: Filters, *columns: Any) -> Select[Any]:
    results = select(*columns).where(StepResult.lane_id.in_(filters.lane_ids))
    return results.where(StepResult.step_position == filters.step) if filters.step else results


def _build_case_conditions(session: Session, job: Job, filters: Filters) -> list[ColumnElement[bool]]:
    """Return the SQL conditions that a case must meet to pass the filters, apart from that of a field."""
    steps = (
        _select_results(filters, StepResult.step_position)
        .where(StepResult.case_position == JobCase.position)
        .correlate(JobCase)
    )
    score = cast(FINAL_GRADE, Integer)
    grades_differ = func.min(score) != func.max(score)
    # Where there is no grade to differ in, the answers themselves are compared.
    ungraded_answers_differ = (func.count(score) == 0) & (func.count(StepResult.answer.distinct()) > 1)
    models_differ = grades_differ | ungraded_answers_differ
    steps_by_filter: dict[str, Select[Any]] = {
        Show.WRONG: steps.where(IS_WRONG),
        Show.ERRORS: steps.where(IS_ERROR),
        Show.NEAR_MISS: steps.where(IS_NEAR_MISS),
        Show.GATES: steps.where(BREAKS_A_GATE),
        Show.NOBODY: steps.group_by(StepResult.step_position).having(func.max(score) == 0),
        Show.DISAGREE: steps.group_by(StepResult.step_position, StepResult.trial).having(models_differ),
    }
    conditions: list[ColumnElement[bool]] = []
    if filters.show in steps_by_filter:
        conditions.append(steps_by_filter[filters.show].exists())
    if filters.tag:
        tags = select(CaseTag.tag).where(JobCase.job_id == job.id, CaseTag.revision_id == JobCase.graded_revision_id)
        spellings = [tag for tag in session.scalars(tags.distinct()) if fold(tag) == fold(filters.tag)]
        conditions.append(exists().where(CaseTag.revision_id == JobCase.graded_revision_id, CaseTag.tag.in_(spellings)))
    return conditions


def _load_cells(session: Session, filters: Filters, positions: list[int]) -> dict[tuple[int, int, int], MatrixCell]:
    place = (StepResult.case_position, StepResult.lane_id, StepResult.step_position)
    query = _select_results(
        filters,
        *place,
        func.count().label("trials"),
        func.count().filter(FINAL_GRADE.is_(True)).label("right"),
        func.count().filter(IS_WRONG).label("wrong"),
        func.count().filter(IS_ERROR).label("errors"),
        func.count().filter(StepResult.status == StepStatus.SKIPPED).label("skipped"),
        func.count().filter(IS_NEAR_MISS).label("near_misses"),
        func.count().filter(StepResult.marked.is_not(None)).label("marked"),
        func.count().filter(BREAKS_A_GATE).label("violations"),
        _choose_result_to_open(filters.show).label("opens"),
    )
    cells = {}
    for row in session.execute(query.where(StepResult.case_position.in_(positions)).group_by(*place)).mappings():
        counts = {count.name: row[count.name] for count in fields(MatrixCell)}
        cells[row["case_position"], row["lane_id"], row["step_position"]] = MatrixCell(**counts)
    return cells


def _narrow_to_field(
    cells: dict[tuple[int, int, int], MatrixCell], shares: dict[int, dict[int, Share]]
) -> dict[tuple[int, int, int], MatrixCell]:
    """Return the cells with the grades of one field, in place of its step's. `shares` is by lane id, then case."""
    return {
        (case, lane_id, step): replace(
            cell, right=shares[lane_id][case].correct, wrong=shares[lane_id][case].wrong, near_misses=0
        )
        for (case, lane_id, step), cell in cells.items()
    }


def _choose_result_to_open(show: str) -> ColumnElement[int]:
    """Return the SQL for the id of the result that a cell links to.

    That is the first of the kind being shown, which by default is one that broke a hard gate. Failing that it is the
    first wrong one, the first that is not right, or simply the first.
    """
    conditions = {Show.ERRORS.value: IS_ERROR, Show.NEAR_MISS.value: IS_NEAR_MISS, Show.WRONG.value: IS_WRONG}
    first_id = func.min(StepResult.id)
    return func.coalesce(
        first_id.filter(conditions.get(show, BREAKS_A_GATE)),
        first_id.filter(IS_WRONG),
        first_id.filter(FINAL_GRADE.is_not(True)),
        first_id,
    )
