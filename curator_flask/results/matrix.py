"""The case × model matrix. A page begins at a case's position, so that it costs the same anywhere in any job."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, cast, exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import BREAKS_A_GATE, FINAL_GRADE
from curator_flask.db.tables import CaseTag, Job, JobCase, StepResult, StepStatus
from curator_flask.jobs import job_cases
from curator_flask.names import fold
from graders import Flag

CASES_PER_PAGE = 25
IS_WRONG, IS_ERROR = FINAL_GRADE.is_(False), StepResult.status == StepStatus.ERROR
IS_NEAR_MISS = (StepResult.flag == Flag.NEAR_MISS) & IS_WRONG


class Show(StrEnum):
    WRONG = "wrong"
    ERRORS = "errors"
    DISAGREE = "disagree"
    NOBODY = "nobody"
    NEAR_MISS = "near_miss"
    GATES = "gates"


@dataclass(frozen=True)
class Filters:
    """`step` is a position. `lane_ids` are the models to show, and to judge the filter by."""

    lane_ids: Sequence[int]
    show: str = ""
    step: int | None = None
    tag: str = ""


@dataclass(frozen=True)
class Cell:
    """One step of one case on one model, over its trials. `opens` is the result most worth a look."""

    trials: int
    right: int
    wrong: int
    errors: int
    skipped: int
    near_misses: int
    marked: int
    violations: int
    opens: int

    @property
    def kind(self) -> str:
        if self.violations:
            return "gate"
        if self.wrong:
            return "near" if self.near_misses == self.wrong else "wrong"
        if self.right == self.trials or (self.right and not self.errors + self.skipped):
            return "right"
        return "error" if self.errors else "skipped" if self.skipped else "ungraded"


@dataclass(frozen=True)
class Page:
    """`labels` is by position, in order, and `cells` by position, lane and step."""

    labels: dict[int, str]
    cells: dict[tuple[int, int, int], Cell]
    has_earlier: bool
    has_later: bool


def load_page(session: Session, job: Job, filters: Filters, after: int = 0, before: int | None = None) -> Page:
    matching, position = (
        select(JobCase.position).where(JobCase.job_id == job.id, *_conditions(job, filters)),
        JobCase.position,
    )
    window = (
        matching.where(position < before).order_by(position.desc())
        if before
        else matching.where(position > after).order_by(position)
    )
    found = list(session.scalars(window.limit(CASES_PER_PAGE + 1)))
    has_more, positions = len(found) > CASES_PER_PAGE, sorted(found[:CASES_PER_PAGE])
    labels = job_cases.load_labels(session, job, positions)
    return Page(
        {at: labels[at] for at in positions},
        _cells(session, filters, positions),
        has_earlier=has_more if before else after > 0,
        has_later=bool(before) or has_more,
    )


def _results(filters: Filters, *columns: Any) -> Select[Any]:
    results = select(*columns).where(StepResult.lane_id.in_(filters.lane_ids))
    return results.where(StepResult.step_position == filters.step) if filters.step else results


def _conditions(job: Job, filters: Filters) -> list[ColumnElement[bool]]:
    steps = (
        _results(filters, StepResult.step_position)
        .where(StepResult.case_position == JobCase.position)
        .correlate(JobCase)
    )
    score = cast(FINAL_GRADE, Integer)
    # Where there is no verdict to differ in, the answers themselves are compared.
    differ = (func.min(score) != func.max(score)) | (
        (func.count(score) == 0) & (func.count(StepResult.answer.distinct()) > 1)
    )
    choices: dict[str, Select[Any]] = {
        Show.WRONG: steps.where(IS_WRONG),
        Show.ERRORS: steps.where(IS_ERROR),
        Show.NEAR_MISS: steps.where(IS_NEAR_MISS),
        Show.GATES: steps.where(BREAKS_A_GATE),
        Show.NOBODY: steps.group_by(StepResult.step_position).having(func.max(score) == 0),
        Show.DISAGREE: steps.group_by(StepResult.step_position, StepResult.trial).having(differ),
    }
    conditions: list[ColumnElement[bool]] = [choices[filters.show].exists()] if filters.show in choices else []
    if filters.tag:
        spellings = {filters.tag, *(tag for tag in job.tags if fold(tag) == fold(filters.tag))}
        conditions.append(exists().where(CaseTag.revision_id == JobCase.graded_revision_id, CaseTag.tag.in_(spellings)))
    return conditions


def _cells(session: Session, filters: Filters, positions: list[int]) -> dict[tuple[int, int, int], Cell]:
    place = (StepResult.case_position, StepResult.lane_id, StepResult.step_position)
    is_skipped, is_marked = StepResult.status == StepStatus.SKIPPED, StepResult.marked.is_not(None)
    counts = [
        func.count().filter(each)
        for each in (FINAL_GRADE.is_(True), IS_WRONG, IS_ERROR, is_skipped, IS_NEAR_MISS, is_marked, BREAKS_A_GATE)
    ]
    wanted = {Show.ERRORS.value: IS_ERROR, Show.NEAR_MISS.value: IS_NEAR_MISS, Show.WRONG.value: IS_WRONG}.get(
        filters.show, BREAKS_A_GATE
    )
    first = func.min(StepResult.id)
    opens = func.coalesce(first.filter(wanted), first.filter(IS_WRONG), first.filter(FINAL_GRADE.is_not(True)), first)
    rows: Any = session.execute(
        _results(filters, *place, func.count(), *counts, opens)
        .where(StepResult.case_position.in_(positions))
        .group_by(*place)
    )
    return {tuple(row[:3]): Cell(*row[3:]) for row in rows}
