"""Finds the changes to a step's grader that a job's own grades call for, and applies one to its batch."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from threading import Lock

from cachetools import LRUCache, cached
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.final_grade import FINAL_GRADE
from curator_flask.db.tables import Batch, Job, StepResult
from curator_flask.db.tables.base import has_code
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _
from curator_flask.interpreters import versions
from curator_flask.providers.text import one_line
from curator_flask.results import job_counts
from graders import registry
from graders.support.json import embedded_json, strict_json
from graders.support.json.answer_fields import (
    FIELD,
    FIELD_MAY_BE_MISSING,
    FIELD_UNCLEAR,
    IN_ANOTHER_FIELD,
    PATH_SEPARATOR,
)
from graders.support.json.json_paths import JsonPath, find_leaves, format_path
from graders.support.json.json_wording import find_named_places, name_place
from graders.support.words_around import ACCEPT_WORDS_AROUND, WORDS_AROUND_REASON

MAX_FIELDS = 8
MAX_SAMPLED_ANSWERS = 50
MAX_EXAMPLE_CHARACTERS = 200
# "Many" is at least this number, and at least this share of one model's wrong answers at the step.
MIN_WORDS_AROUND = 2
MIN_SHARE_OF_WRONG = 0.2

_FIELD_IS_UNCLEAR = FINAL_GRADE.is_(None) & has_code(StepResult.reason, FIELD_UNCLEAR)
_IS_GRADED_WRONG = FINAL_GRADE.is_(False) & StepResult.marked.is_(None)
_IS_IN_ANOTHER_FIELD = _IS_GRADED_WRONG & has_code(StepResult.reason, IN_ANOTHER_FIELD)
_HAS_WORDS_AROUND = _IS_GRADED_WRONG & has_code(StepResult.reason, WORDS_AROUND_REASON.code)


class OfferKind(StrEnum):
    """What an offer would change."""

    FIELD = "field"  # Name the JSON field that holds the answer.
    WORDS_AROUND = "words_around"  # Accept a right answer that has other words around it.


@dataclass(frozen=True)
class Offer:
    """A change to one step's grader. `count` answers call for it, and `example` is one of them."""

    kind: OfferKind
    step_key: str
    step_name: str
    count: int
    example: str
    # The paths that may hold the answer, in alphabetical order. Which of them matches the reference is no guide.
    fields: tuple[str, ...] = ()
    # How many of the answers count as wrong, with the reference in a field that was not compared.
    in_another_field: int = 0


@cached(LRUCache(maxsize=200), key=lambda session, job: job_counts.fingerprint(session, job), lock=Lock())
def find_offers(session: Session, job: Job) -> list[Offer]:
    """Return the offers of a job, in the order of its steps."""
    counts_by_lane = job_counts.load_counts(session, job).steps
    if not any(steps.near_misses or steps.grader_failures for steps in counts_by_lane.values()):
        return []
    counts = select(
        StepResult.step_position,
        func.count().filter(_FIELD_IS_UNCLEAR).label("unclear"),
        func.count().filter(_IS_IN_ANOTHER_FIELD).label("in_another_field"),
        func.count().filter(_HAS_WORDS_AROUND).label("wordy"),
        func.count().filter(FINAL_GRADE.is_(False)).label("wrong"),
    ).where(StepResult.lane_id.in_(job.lane_ids), StepResult.flag.is_not(None) | FINAL_GRADE.is_(False))
    rows = session.execute(counts.group_by(StepResult.step_position, StepResult.lane_id)).all()

    offers = []
    step_keys = versions.load_definition(job.version).step_keys_by_name
    for position, (name, key) in enumerate(step_keys.items(), 1):
        by_model = [row for row in rows if row.step_position == position]
        unclear = sum(row.unclear for row in by_model)
        in_another_field = sum(row.in_another_field for row in by_model)
        if unclear or in_another_field:
            example, fields = _sample_unclear_answers(session, job, position)
            offers.append(
                Offer(
                    kind=OfferKind.FIELD,
                    step_key=key,
                    step_name=name,
                    count=unclear + in_another_field,
                    example=example,
                    fields=fields,
                    in_another_field=in_another_field,
                )
            )
        wordy = sum(row.wordy for row in by_model)
        is_many = any(row.wordy and row.wordy >= MIN_SHARE_OF_WRONG * row.wrong for row in by_model)
        if wordy >= MIN_WORDS_AROUND and is_many and _can_accept_words(job.graders[key].name):
            example = _load_wordy_example(session, job, position)
            offers.append(
                Offer(kind=OfferKind.WORDS_AROUND, step_key=key, step_name=name, count=wordy, example=example)
            )
    return offers


def apply_offer(session: Session, job: Job, step_key: str, kind: str, field: str = "") -> None:
    """Set the offered option on the batch's grader. The job follows it once it is regraded."""
    matching = (offer for offer in find_offers(session, job) if offer.step_key == step_key and offer.kind == kind)
    offer = next(matching, None)
    if offer is None or (offer.kind == OfferKind.FIELD and field not in offer.fields):
        raise InputError(_("That suggestion no longer applies, so nothing was changed."))
    batch = session.get_one(Batch, job.batch_id)
    choice = batches.get_grader(batch, step_key)
    is_in_batch = step_key in versions.load_batch_definition(session, batch).step_keys_by_name.values()
    if not is_in_batch or choice.name != job.graders[step_key].name:
        raise InputError(_("The batch no longer grades that step as this job did, so nothing was changed."))

    options = dict(choice.options)
    if offer.kind == OfferKind.WORDS_AROUND:
        options[ACCEPT_WORDS_AROUND.name] = True
    else:
        # Models may name the field differently, or answer in plain text. One click must not turn those wrong.
        batch_fields = options[FIELD.name].split(PATH_SEPARATOR) if options.get(FIELD.name) else []
        job_has_a_field = bool(job.graders[step_key].options.get(FIELD.name))
        if batch_fields and not job_has_a_field and field not in batch_fields:
            raise InputError(_("The batch already has another field for that step. Regrade the job to use it."))
        options[FIELD.name] = PATH_SEPARATOR.join(dict.fromkeys([*batch_fields, field]))
        options[FIELD_MAY_BE_MISSING.name] = True
    changed = replace(choice, options=options)
    create_grader(changed)  # This raises if the grader does not accept the options.
    batches.configure(session, batch, graders=batch.graders | {step_key: changed})


def _can_accept_words(grader_name: str) -> bool:
    return ACCEPT_WORDS_AROUND in registry.load(grader_name).options


def _sample_unclear_answers(session: Session, job: Job, position: int) -> tuple[str, tuple[str, ...]]:
    """Return one answer whose field is unclear, and the fields that such answers have."""
    first_ids = (
        select(func.min(StepResult.id))
        .where(StepResult.lane_id.in_(job.lane_ids), StepResult.step_position == position)
        .where(_FIELD_IS_UNCLEAR | _IS_IN_ANOTHER_FIELD)
        .group_by(StepResult.reason)
    )
    sample = select(StepResult.answer, StepResult.reason).where(StepResult.id.in_(first_ids))
    rows = session.execute(sample.order_by(StepResult.id).limit(MAX_SAMPLED_ANSWERS)).all()
    times_in_a_reason: Counter[str] = Counter()
    for answer, reason in rows:
        named_places = set(find_named_places(reason or ""))
        for path in _find_short_value_paths(answer or ""):
            field = format_path(path).removeprefix("$").removeprefix(".")
            # A stored reason names a field in words or as a path. One that none names is kept too, after the others.
            times_in_a_reason[field] += 1 if named_places & {name_place(path), format_path(path)} else 0
    fields = tuple(sorted((path for path, _times in times_in_a_reason.most_common(MAX_FIELDS)), key=str.casefold))
    return one_line(rows[0].answer or "", MAX_EXAMPLE_CHARACTERS), fields


def _find_short_value_paths(answer: str) -> Iterator[JsonPath]:
    """Yield the path of each short JSON value in an answer that an option could name."""
    for embedded in embedded_json.find_all(answer):
        for path, value, _among_several in find_leaves(embedded.value):
            is_short = len(strict_json.as_text(value)) <= MAX_EXAMPLE_CHARACTERS
            if is_short and PATH_SEPARATOR not in format_path(path):
                yield path


def _load_wordy_example(session: Session, job: Job, position: int) -> str:
    answers = select(StepResult.answer).where(
        StepResult.lane_id.in_(job.lane_ids), StepResult.step_position == position, _HAS_WORDS_AROUND
    )
    return one_line(session.scalar(answers.order_by(StepResult.id).limit(1)) or "", MAX_EXAMPLE_CHARACTERS)
