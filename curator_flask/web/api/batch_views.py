"""The API's routes for batches, with their cases and their recorded answers."""

from datetime import datetime
from functools import partial

from flask import Response, request
from pydantic import BaseModel, Field, JsonValue
from sqlalchemy import select

from curator_flask.batches import decision_rule, revisions
from curator_flask.db.tables import Batch, Case, Recording, Role
from curator_flask.errors import InputError
from curator_flask.interpreters import versions
from curator_flask.jobs.planning import model_choices
from curator_flask.recordings import answer_lines, recordings
from curator_flask.recordings.answer_lines import AnswerLine
from curator_flask.recordings.matching import Matcher
from curator_flask.sheets import adding
from curator_flask.sheets.json_files import case_lines
from curator_flask.suites import pulling, stored_batch
from curator_flask.web import downloads
from curator_flask.web.api.routing import ZIP, route
from curator_flask.web.api.shapes import Body, Name, Page, PageQuery, Query, split_page
from curator_flask.web.database import get_or_404, reading, writing

# A request is stored in one transaction, during which no job can save an answer.
MAX_ITEMS_IN_A_REQUEST = 1000


class BatchSummary(BaseModel):
    id: int
    name: str
    version: int = Field(description="Rises when its cases or its settings change.")
    interpreter: int
    cases: int
    holdout_cases: int


class BatchDetail(BatchSummary):
    interpreter_version: int
    grading: str
    inputs: list[str]
    steps: list[str]
    rule: dict[str, float] | None
    models: list[str] = Field(description="The names of the models and recorded answers that a new job can run.")


class CaseDetail(BaseModel):
    id: str = Field(description="Its label.")
    input: dict[str, JsonValue] = Field(description="By name. A document is given by the name of its file.")
    expected: dict[str, str] = Field(description="The references, by step.")
    tags: list[str]


class NewCase(Body):
    id: Name = Field(description="Its label.")
    input: dict[str, JsonValue]
    expected: dict[str, JsonValue] = Field(default_factory=dict)
    tags: list[str] = Field(default_factory=list)


class NewCases(Body):
    cases: list[NewCase] = Field(min_length=1, max_length=MAX_ITEMS_IN_A_REQUEST)


class AddedCases(BaseModel):
    added: int = Field(description="The rest were in the batch already.")
    warnings: list[str]
    batch: BatchSummary


class RecordingSummary(BaseModel):
    name: str
    answers: int
    created_at: datetime


class NewAnswers(Body):
    name: Name = Field(max_length=200, description="Whose answers they are. Answers of one name make one model.")
    answers: list[AnswerLine] = Field(min_length=1, max_length=MAX_ITEMS_IN_A_REQUEST)


class AddedAnswers(BaseModel):
    added: int = Field(description="The rest had been recorded already.")
    recording: RecordingSummary


class SuiteQuery(Query):
    batch: Name = Field(description="Its name, or `Interpreter/Batch` where several have that name.")


@route("GET", "/batches", Role.MEMBER, Page[BatchSummary])
def list_batches(query: PageQuery) -> Page[BatchSummary]:
    """List the batches, oldest first."""
    following = select(Batch).where(Batch.id > query.after).order_by(Batch.id).limit(query.limit + 1)
    rows, following_page = split_page(reading().scalars(following).all(), query.limit, lambda row: row.id)
    return Page[BatchSummary](items=list(map(_summarise, rows)), next=following_page)


@route("GET", "/batches/<int:batch_id>", Role.MEMBER, BatchDetail)
def get_batch(batch_id: int) -> BatchDetail:
    """Get a batch, with the models that can run it."""
    session = reading()
    batch = get_or_404(session, Batch, batch_id)
    version = versions.load_batch_version(session, batch)
    definition = versions.load_definition(version)
    return BatchDetail(
        **_summarise(batch).model_dump(),
        interpreter_version=version.number,
        grading=batch.grading_mode,
        inputs=definition.input_names,
        steps=definition.step_names,
        rule={condition.name: condition.limit for condition in decision_rule.load(batch)} or None,
        models=[
            choice.name
            for choice in model_choices.list_for_new_job(session, definition, batch.id)
            if not choice.blocked
        ],
    )


@route("GET", "/batches/<int:batch_id>/cases", Role.MEMBER, Page[CaseDetail])
def list_cases(batch_id: int, query: PageQuery) -> Page[CaseDetail]:
    """List a batch's cases, in order."""
    session = reading()
    definition = versions.load_batch_definition(session, get_or_404(session, Batch, batch_id))
    following = select(Case.id, Case.position).where(Case.batch_id == batch_id, Case.position > query.after)
    found = session.execute(following.order_by(Case.position).limit(query.limit + 1)).all()
    rows, following_page = split_page(found, query.limit, lambda row: row.position)
    cases = (
        revision.stored.content(definition) for revision in revisions.load_latest(session, [row.id for row in rows])
    )
    items = [CaseDetail.model_validate_json(case_lines.format_line(case)) for case in cases]
    return Page[CaseDetail](items=items, next=following_page)


@route("POST", "/batches/<int:batch_id>/cases", Role.MEMBER, AddedCases)
def add_cases(batch_id: int, json: NewCases) -> AddedCases:
    """Add cases to a batch. One that it has already is left as it is, and another of that label is refused."""
    with writing() as session:
        batch = get_or_404(session, Batch, batch_id)
        adding.check_step_names(session, batch, (name for case in json.cases for name in case.expected))
        # The body is read again, since 1.10 and 1.1 are different references.
        parsed = adding.read_cases(session, batch, request.get_data())
        added = adding.add_cases(session, batch, parsed)
        return AddedCases(added=added, warnings=parsed.notes, batch=_summarise(batch))


@route("GET", "/batches/<int:batch_id>/answers", Role.MEMBER, Page[RecordingSummary])
def list_recordings(batch_id: int, query: PageQuery) -> Page[RecordingSummary]:
    """List the sets of recorded answers that a batch has, oldest first."""
    batch = get_or_404(reading(), Batch, batch_id)
    following = select(Recording).filter_by(batch_id=batch.id, is_listed=True).where(Recording.id > query.after)
    found = reading().scalars(following.order_by(Recording.id).limit(query.limit + 1)).all()
    rows, following_page = split_page(found, query.limit, lambda row: row.id)
    return Page[RecordingSummary](items=list(map(_summarise_recording, rows)), next=following_page)


@route("POST", "/batches/<int:batch_id>/answers", Role.MEMBER, AddedAnswers)
def add_answers(batch_id: int, json: NewAnswers) -> AddedAnswers:
    """Record answers that were given elsewhere. One that is recorded already is left as it is, and never replaced."""
    matcher = Matcher.for_batch(reading(), get_or_404(reading(), Batch, batch_id))
    rows = list(matcher.iter_rows(answer_lines.number_lines(json.answers, request.get_data(as_text=True))))
    if unknown := matcher.describe_unknown_cases():
        raise InputError(f"{unknown} Add those cases first.")
    with writing() as session:
        recording, added = recordings.add_answers(session, get_or_404(session, Batch, batch_id), json.name, rows)
        return AddedAnswers(added=added, recording=_summarise_recording(recording))


@route("GET", "/suite", Role.MEMBER, ZIP)
def pull_suite(query: SuiteQuery) -> Response:
    """Get a batch as a ZIP of a suite, its cases and its documents, as `curator pull` writes it."""
    batch = stored_batch.find(reading(), query.batch)
    return downloads.build_and_send(partial(pulling.write_zip, reading(), batch), batch.name, ".zip")


def _summarise(batch: Batch) -> BatchSummary:
    return BatchSummary(
        id=batch.id,
        name=batch.name,
        version=batch.version,
        interpreter=batch.interpreter_id,
        cases=batch.tally.cases,
        holdout_cases=batch.tally.holdout,
    )


def _summarise_recording(recording: Recording) -> RecordingSummary:
    return RecordingSummary(name=recording.name, answers=recording.answer_count, created_at=recording.created_at)
