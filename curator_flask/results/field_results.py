"""Counts a job's grades by field, and apart for the references that people gave."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache, cached
from sqlalchemy import ColumnElement, Select, exists, select
from sqlalchemy.orm import Session

from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.reference_values import is_agreed
from curator_flask.db.step_conditions import MAY_BE_AGREED, MAY_HAVE_FIELDS
from curator_flask.db.tables import Batch, Job, JobCase, ReferenceAnswer, Step, StepResult
from curator_flask.grading import step_fields, step_grader
from curator_flask.interpreters import versions
from curator_flask.names import fold, full_field_name
from curator_flask.results import job_counts
from curator_flask.scoring.grids import Share
from graders import registry
from graders.fields import MAX_FIELDS, Fields
from graders.support.json import field_values
from graders.support.json.strict_json import Json

ROWS_AT_ONCE = 2000
MAX_SAMPLED_ANSWERS = 300
# Stands in for the field's name where a reference has no fields.
NO_FIELD = None


class JobField(NamedTuple):
    """One field of one step of a job."""

    step_position: int
    step_name: str
    name: str

    @property
    def full_name(self) -> str:
        return full_field_name(self.step_name, self.name)


class _Parts(NamedTuple):
    """The parts of one reference, which are its fields or else the whole step, and those that people gave."""

    names: tuple[str | None, ...]
    from_people: tuple[str | None, ...]


@dataclass
class Tally:
    """Right and graded counts, by lane id."""

    correct: Counter[int] = field(default_factory=Counter)
    graded: Counter[int] = field(default_factory=Counter)

    def add(self, lane_id: int, is_right: bool) -> None:
        self.correct[lane_id] += is_right
        self.graded[lane_id] += 1

    def share(self, lane_id: int) -> Share:
        return Share(self.correct[lane_id], self.graded[lane_id])


@dataclass
class FieldResult:
    """How every model did on one field."""

    cases: int = 0  # Those that have a reference for it.
    agreed_cases: int = 0  # Those of them whose reference the models' agreement made.
    on_all: Tally = field(default_factory=Tally)
    on_peoples: Tally = field(default_factory=Tally)


@dataclass
class FieldResults:
    """A job's results by field, and on people's references. A field's reference counts as one reference."""

    fields: dict[JobField, FieldResult] = field(default_factory=dict)
    agreed_references: int = 0
    peoples_references: int = 0
    # The references that are still to be built, where building them has begun.
    unbuilt_references: int = 0
    # Steps, each judged on those parts of its reference that people gave.
    on_peoples_references: Tally = field(default_factory=Tally)
    # The step's fields that no case has a reference for, while others have.
    without_references: list[JobField] = field(default_factory=list)
    # The fields that the answers never have, each with the keys that they do have.
    never_answered: dict[JobField, list[str]] = field(default_factory=dict)
    # Some answers were graded by a release that kept no grades of fields.
    needs_regrade: bool = False

    def find(self, full_name: str) -> JobField | None:
        return next((job_field for job_field in self.fields if fold(job_field.full_name) == fold(full_name)), None)


def final_field_grades(
    names: list[str], final_grade: bool | None, graders_grade: bool | None, field_grades: Mapping[str, bool] | None
) -> dict[str, bool]:
    """Return the grades that count for the fields of one answer. A person's mark is for the whole step.

    In a step that is right, every field is. A step that a person failed against its grader does not say which field is
    wrong, and so none of its fields has a grade.
    """
    if final_grade:
        return dict.fromkeys(names, True)
    if graders_grade is not None and final_grade != graders_grade:
        return {}
    grades = {name: is_right for name, is_right in (field_grades or {}).items() if name in names}
    was_failed_by_a_person = final_grade is False and graders_grade is None
    return {} if was_failed_by_a_person and all(grades.values()) else grades


@cached(LRUCache(maxsize=200), key=job_counts.fingerprint, lock=Lock())
def load(session: Session, job: Job) -> FieldResults:
    """Count the job's fields. For a job with no fields and no built reference, no answer is read."""
    results = FieldResults()
    rests_on_agreement = _has_reference(session, job, MAY_BE_AGREED)
    is_being_built = rests_on_agreement or session.get_one(Batch, job.batch_id).has_built_references
    if is_being_built or _has_reference(session, job, MAY_HAVE_FIELDS):
        for step, step_name in zip(job.version.steps, versions.load_definition(job.version).step_names, strict=True):
            parts_by_case = _load_parts(session, job, step)
            fields = _count_references(results, parts_by_case)
            results.fields |= {JobField(step.position, step_name, name): result for name, result in fields.items()}
            if is_being_built:
                results.unbuilt_references += _count_unbuilt(job, step, parts_by_case)
            if fields or rests_on_agreement:
                _count_grades(session, job, step, parts_by_case, fields, results)
            if fields:
                _note_unused_fields(session, job, step, step_name, fields, results)
    return results


def count_by_case(session: Session, job: Job, job_field: JobField) -> dict[int, dict[int, Share]]:
    """Return each lane's counts on one field, by the position of every case that has a reference for it."""
    step = job.version.steps[job_field.step_position - 1]
    name = job_field.name
    parts_by_case = {case: parts for case, parts in _load_parts(session, job, step).items() if name in parts.names}
    shares = {lane_id: dict.fromkeys(parts_by_case, Share()) for lane_id in job.lane_ids}
    for answer in _iter_answers(session, job, step, parts_by_case):
        if name in answer.grades:
            correct, graded = shares[answer.lane_id][answer.case]
            shares[answer.lane_id][answer.case] = Share(correct + answer.grades[name], graded + 1)
    return shares


def sample_answers(session: Session, job: Job, step_position: int) -> list[dict[str, Json] | None]:
    """Return the JSON object of each of a step's first answers, or None for one that has none."""
    query = select(StepResult.answer).where(
        StepResult.lane_id.in_(job.lane_ids), StepResult.step_position == step_position, StepResult.answer.is_not(None)
    )
    answers = session.scalars(query.order_by(StepResult.case_position, StepResult.id).limit(MAX_SAMPLED_ANSWERS))
    return [field_values.find_object(answer or "") for answer in answers]


class _Answer(NamedTuple):
    lane_id: int
    case: int
    grades: Mapping[str | None, bool]  # The final ones, by part.
    final_grade: bool | None
    lacks_field_grades: bool


def _select_references(job: Job) -> Select[int, str]:
    return select(JobCase.position, ReferenceAnswer.text).where(
        JobCase.job_id == job.id, ReferenceAnswer.revision_id == JobCase.graded_revision_id
    )


def _has_reference(session: Session, job: Job, condition: ColumnElement[bool]) -> bool:
    return bool(session.scalar(select(exists(_select_references(job).where(condition)))))


def _count_unbuilt(job: Job, step: Step, parts_by_case: Mapping[int, _Parts]) -> int:
    grader = job.graders[step.key]
    if fields := step_fields.list_comparisons(grader.choice):
        return job.case_count * len(fields) - sum(len(parts.names) for parts in parts_by_case.values())
    return job.case_count - len(parts_by_case) if grader.needs_reference else 0


def _load_parts(session: Session, job: Job, step: Step) -> dict[int, _Parts]:
    """Return the parts of the step's reference, by the position of each case that has one."""
    choice = job.graders[step.key].choice
    split = step_fields.make_splitter(choice)
    default_grader = step_grader.create_grader(choice).grader if choice.name == registry.DEFAULT else None
    references = _select_references(job).where(ReferenceAnswer.step_key == step.key).order_by(JobCase.position)
    distinct_parts: dict[_Parts, _Parts] = {}  # Equal parts are one object, which keeps a large job's small.
    parts_by_case = {}
    for case, reference in session.execute(references.execution_options(yield_per=ROWS_AT_ONCE)):
        agreed: dict[str | None, bool]
        if choice.name == Fields.name:
            agreed = {name: is_agreed(text) for name, text in split(reference).items()}
        else:
            names = step_grader.list_fields(default_grader, reference) if default_grader else []
            agreed = {name: is_agreed(reference, name) for name in names} or {NO_FIELD: is_agreed(reference)}
        parts = _Parts(tuple(agreed), tuple(name for name in agreed if not agreed[name]))
        parts_by_case[case] = distinct_parts.setdefault(parts, parts)
    return parts_by_case


def _count_references(results: FieldResults, parts_by_case: Mapping[int, _Parts]) -> dict[str, FieldResult]:
    """Add one step's references to the totals. Return its commonest fields, in the order of their references."""
    fields: defaultdict[str, FieldResult] = defaultdict(FieldResult)
    cases_by_parts = Counter(parts_by_case.values())
    for parts in sorted(cases_by_parts, key=lambda parts: -len(parts.names)):
        cases = cases_by_parts[parts]
        results.peoples_references += cases * len(parts.from_people)
        results.agreed_references += cases * (len(parts.names) - len(parts.from_people))
        for name in parts.names:
            if name is not NO_FIELD:
                fields[name].cases += cases
                fields[name].agreed_cases += 0 if name in parts.from_people else cases
    commonest = set(sorted(fields, key=lambda name: -fields[name].cases)[:MAX_FIELDS])
    return {name: result for name, result in fields.items() if name in commonest}


def _count_grades(
    session: Session,
    job: Job,
    step: Step,
    parts_by_case: Mapping[int, _Parts],
    fields: Mapping[str, FieldResult],
    results: FieldResults,
) -> None:
    for answer in _iter_answers(session, job, step, parts_by_case):
        parts = parts_by_case[answer.case]
        results.needs_regrade |= answer.lacks_field_grades
        for name, is_right in answer.grades.items():
            if name is not NO_FIELD and name in fields:
                fields[name].on_all.add(answer.lane_id, is_right)
                if name in parts.from_people:
                    fields[name].on_peoples.add(answer.lane_id, is_right)
        if (grade := _grade_on_peoples_parts(answer, parts)) is not None:
            results.on_peoples_references.add(answer.lane_id, grade)


def _note_unused_fields(
    session: Session, job: Job, step: Step, step_name: str, fields: Mapping[str, FieldResult], results: FieldResults
) -> None:
    """Note the fields that have no references or no answers. Either usually means that a name is spelt otherwise."""
    declared = step_fields.list_comparisons(job.graders[step.key].choice)
    results.without_references += [JobField(step.position, step_name, name) for name in declared if name not in fields]
    always_wrong = [name for name, field in fields.items() if field.on_all.graded and not field.on_all.correct.total()]
    if not always_wrong:
        return
    objects = [found for found in sample_answers(session, job, step.position) if found]
    keys = list(dict.fromkeys(key for found in objects for key in found))
    for name in always_wrong:
        if objects and not any(field_values.pick(found, [name]) for found in objects):
            results.never_answered[JobField(step.position, step_name, name)] = keys


def _grade_on_peoples_parts(answer: _Answer, parts: _Parts) -> bool | None:
    if parts.from_people == parts.names:
        return answer.final_grade
    grades = [answer.grades.get(name) for name in parts.from_people]
    if False in grades:
        return False
    return True if grades and None not in grades else None


def _iter_answers(session: Session, job: Job, step: Step, parts_by_case: Mapping[int, _Parts]) -> Iterator[_Answer]:
    """Yield every lane's results at this step, for these cases."""
    columns = (StepResult.lane_id, StepResult.case_position, FINAL_GRADE, StepResult.correct, StepResult.field_grades)
    query = select(*columns).where(StepResult.lane_id.in_(job.lane_ids), StepResult.step_position == step.position)
    rows = session.connection().execute(query.execution_options(yield_per=ROWS_AT_ONCE))
    for lane_id, case, final_grade, graders_grade, field_grades in rows:
        if case not in parts_by_case:
            continue
        names = [name for name in parts_by_case[case].names if name is not NO_FIELD]
        lacks_field_grades = bool(names) and graders_grade is not None and field_grades is None
        # Counting only the right ones of such answers would show every field as perfect.
        grades = {} if lacks_field_grades else final_field_grades(names, final_grade, graders_grade, field_grades)
        yield _Answer(lane_id, case, dict(grades.items()), final_grade, lacks_field_grades)
