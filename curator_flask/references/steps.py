"""Finds the steps whose references can be made from a job's answers, and turns those answers into candidates."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.batches import batches
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.tables import Batch, Job
from curator_flask.grading import comparison_choice, step_fields
from curator_flask.grading.step_fields import Comparison
from curator_flask.grading.step_grader import create_grader
from curator_flask.interpreters import versions
from curator_flask.names import first_repeat, full_field_name
from curator_flask.providers.text import CONTROLS, make_storable
from curator_flask.results import field_results
from curator_flask.review import changed_questions
from graders import Grade, Grader, GraderError, Submission, registry
from graders.fields import MAX_FIELDS, Fields
from graders.support.json import field_values, strict_json
from graders.support.json.strict_json import Json, Number
from graders.support.locales import LocaleGrader
from graders.support.step_context import StepContext
from graders.support.text import trim

# Stands for the field of a step that has none.
WHOLE_STEP = ""


class Candidates(NamedTuple):
    """The distinct answers to one step or field of one case, each written as a reference."""

    texts: list[str]
    is_unanimous: bool  # Every answer gave the one text.


@dataclass(frozen=True)
class ReferenceStep:
    """One of a job's steps, with the grader that its batch has for it now."""

    position: int
    key: str
    name: str
    choice: GraderChoice

    @cached_property
    def grader(self) -> Grader:
        return create_grader(self.choice, StepContext(self.name)).grader

    @property
    def fields(self) -> list[str]:
        """The parts that each get a reference."""
        return list(step_fields.list_comparisons(self.choice)) or [WHOLE_STEP]

    def title(self, field: str) -> str:
        return full_field_name(self.name, field) if field else self.name

    def list_candidates(self, answers: Sequence[str]) -> dict[str, Candidates]:
        """Group the answers for each field. Two are the same when the grader passes each against the other."""
        values = [self._split(answer) for answer in answers]
        return {
            field: self._group(field, [parts[field] for parts in values if field in parts], len(answers))
            for field in self.fields
        }

    def grade(self, field: str, reference: str, value: Json) -> Grade:
        """Grade one field's value, or a whole answer, against a reference."""
        if isinstance(self.grader, Fields):
            return self.grader.grade_value(field, reference, value)
        return self.grader.grade(Submission(reference, strict_json.as_text(value)))

    def is_ambiguous(self, field: str, text: str) -> bool:
        """Return whether a text is one date or amount in one locale, and another in another, with none chosen."""
        grader = self.grader.graders[field] if isinstance(self.grader, Fields) else self.grader
        return isinstance(grader, LocaleGrader) and len(grader.read_all(text, grader.settings["locale"])) > 1

    def _split(self, answer: str) -> dict[str, Json]:
        """Return what an answer gives for each field. One that it lacks is left out."""
        with suppress(GraderError):
            if narrowed := self.grader.narrowed(Submission("", answer)):
                if isinstance(self.grader, Fields):
                    return field_values.pick(field_values.find_object(narrowed.answer), self.fields)
                return {WHOLE_STEP: narrowed.answer}
        return {}

    def _group(self, field: str, values: Sequence[Json], answer_count: int) -> Candidates:
        first_values: dict[str, Json] = {}  # Of each group, by its reference.
        usable_count = 0
        for value in values:
            if text := self._to_reference(field, value):
                usable_count += self._passes(field, text, value) and not self.is_ambiguous(field, text)
                if not any(
                    self._passes(field, other_text, value) and self._passes(field, text, other_value)
                    for other_text, other_value in first_values.items()
                ):
                    first_values.setdefault(text, value)
        return Candidates(list(first_values), is_unanimous=len(first_values) == 1 and usable_count == answer_count)

    def _passes(self, field: str, reference: str, value: Json) -> bool:
        with suppress(GraderError):
            grade = self.grade(field, reference, value)
            return bool(grade.correct) and not grade.flag
        return False

    def _to_reference(self, field: str, value: Json) -> str:
        if isinstance(self.grader, Fields):
            return make_storable(self.grader.to_reference(field, value))
        with suppress(GraderError):
            return make_storable(trim(self.grader.reference_from(Submission("", str(value))) or ""))
        return ""


def list_steps(session: Session, job: Job) -> list[ReferenceStep]:
    """Return the steps that the batch still asks as the job did, and whose references are what a right answer says."""
    batch = session.get_one(Batch, job.batch_id)
    in_batch = versions.load_batch_definition(session, batch).step_keys_by_name
    names = {key: step_name for step_name, key in in_batch.items()}
    changed = changed_questions.changed_steps(session, job, counts_schemas=False)
    steps = [
        ReferenceStep(step.position, step.key, names[step.key], batches.get_grader(batch, step.key))
        for step in job.version.steps
        if step.key in names and step.key not in changed
    ]
    return [step for step in steps if step.grader.needs_reference and step.grader.reference_is_an_answer]


def propose_fields(session: Session, job: Job, step: ReferenceStep, user_locale: str) -> dict[str, Comparison]:
    """Return the fields that a step seems to have, if it has the default grader, no references, and answers in JSON."""
    batch = session.get_one(Batch, job.batch_id)
    if step.choice.name != registry.DEFAULT or step.choice.options.get("field") or batch.tally.references[step.name]:
        return {}
    answers = field_results.sample_answers(session, job, step.position)
    objects = [found for found in answers if found]
    uses = Counter(key for found in objects for key in found)
    names: list[str] = []
    for key, count in uses.items():
        is_a_name = key.strip() and key == make_storable(key) and not CONTROLS.search(key)
        if 2 * count >= len(objects) and is_a_name and not first_repeat([*names, key]):
            names.append(key)
    if 2 * len(objects) < len(answers) or not 1 < len(names) <= MAX_FIELDS:
        return {}
    return comparison_choice.suggest_all(
        {name: [_as_column_value(found.get(name)) for found in objects] for name in names}, user_locale
    )


def _as_column_value(value: Json) -> comparison_choice.Value:
    text = "" if value is None else strict_json.as_text(value)
    return comparison_choice.Value(text, is_typed=not isinstance(value, Number))


def adopt_fields(session: Session, job: Job, step: ReferenceStep, comparisons: dict[str, Comparison]) -> None:
    """Make the batch grade a step by these fields."""
    batch = session.get_one(Batch, job.batch_id)
    choice = step_fields.with_fields(batches.get_grader(batch, step.key), comparisons)
    batches.configure(session, batch, graders=batch.graders | {step.key: choice})
