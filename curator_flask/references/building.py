"""Says what is left to do to give a job's cases their references, and writes each choice into the batch.

There are three stages. A person checks a random sample of the items on which the models agree, and may then accept
the rest of those at once. The other items are settled one case at a time.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from curator_flask.batches import case_editing
from curator_flask.batches.revisions import Revision, StoredCase
from curator_flask.db.reference_values import AgreedText, FieldTexts
from curator_flask.db.tables import AgreementCheck, Batch, Case, CaseRevision, Job, JobCase, ReferenceAnswer
from curator_flask.db.tables.batches import IS_PRESENT_REVISION
from curator_flask.errors import FieldError, InputError
from curator_flask.grading import step_fields
from curator_flask.i18n.translate import _, translate_message
from curator_flask.references import agreement, steps
from curator_flask.references.agreement import Item
from curator_flask.references.steps import WHOLE_STEP, ReferenceStep
from curator_flask.review.corrections import with_references
from curator_flask.scoring.intervals import Interval, wilson_interval

DEFAULT_SAMPLE = 20
MIN_SAMPLE = 5
MAX_SAMPLE = 500


class SpotCheck(NamedTuple):
    """How many agreed items people have checked, and how many of those were wrong."""

    checked: int
    wrong: int

    @property
    def interval(self) -> Interval | None:
        """The 95% interval of the share of all agreed items that are wrong."""
        return wilson_interval(self.wrong / self.checked, self.checked) if self.checked else None


class Question(NamedTuple):
    """One item, as a person is asked about it."""

    item: Item
    title: str
    candidates: list[str]  # In an order that says nothing about the models.


class Builder:
    """A job's open items at one moment: those for which its batch has no reference. Make a new one after a write."""

    def __init__(self, session: Session, job: Job, sample_size: int = DEFAULT_SAMPLE) -> None:
        self._session = session
        self._job = job
        self.sample_size = min(max(sample_size, MIN_SAMPLE), MAX_SAMPLE)
        self.steps = steps.list_steps(session, job)
        self._steps = {step.position: step for step in self.steps}
        self._splitters = {step.position: step_fields.make_splitter(step.choice) for step in self.steps}
        self.case_ids = self._load_case_ids()
        self.total = len(self.case_ids) * sum(len(step.fields) for step in self.steps)

    @cached_property
    def open_items(self) -> list[Item]:
        """The items without a reference, in order."""
        return [
            Item(case, step.position, field)
            for case in self.case_ids
            for step in self.steps
            for field in self._list_open_fields(step, self._references.get((case, step.key), ""))
        ]

    @cached_property
    def all_agreed(self) -> dict[Item, str]:
        """The models' one answer to each item on which they agree, whether or not it is still open."""
        agreed = agreement.find_agreed(self._session, self._job, self.steps)
        return {item: text for item, text in agreed.items() if item.case in self.case_ids}

    @cached_property
    def agreed(self) -> list[Item]:
        return [item for item in self.open_items if item in self.all_agreed]

    @cached_property
    def disputed(self) -> list[Item]:
        return [item for item in self.open_items if item not in self.all_agreed]

    @cached_property
    def spot_check(self) -> SpotCheck:
        checks = self._session.scalars(select(AgreementCheck).filter_by(job_id=self._job.id)).all()
        verdicts = [verdict for verdict in map(self._judge_check, checks) if verdict is not None]
        return SpotCheck(checked=len(verdicts), wrong=verdicts.count(False))

    @property
    def checks_left(self) -> int:
        return min(max(self.sample_size - self.spot_check.checked, 0), len(self.agreed))

    def next_to_check(self) -> list[Item]:
        """Return the spot check's next item, or none once it is done.

        Their order is random and fixed, so a larger sample extends a smaller.
        """
        return [min(self.agreed, key=self._shuffle)] if self.checks_left else []

    def next_to_settle(self, first_case: int, includes_agreed: bool) -> list[Item]:
        """Return the open items of the first case that has any, from this position on."""
        items = [item for item in (self.open_items if includes_agreed else self.disputed) if item.case >= first_case]
        return [item for item in items if item.case == items[0].case]

    def ask(self, items: Sequence[Item]) -> list[Question]:
        """Return the questions about these items of one case."""
        answers = agreement.load_answers(self._session, self._job, {item.case for item in items})
        candidates = {
            place: self._steps[place[1]].list_candidates(answers[place]) for place in {item[:2] for item in items}
        }
        return [
            Question(
                item,
                self._steps[item.step].title(item.field),
                sorted(
                    candidates[item.case, item.step][item.field].texts, key=lambda text: self._shuffle((item, text))
                ),
            )
            for item in items
        ]

    def check_reference(self, item: Item, text: str, form_field: str = "") -> None:
        """Refuse a reference that no answer could be graded against, such as a mistyped date."""
        step = self._steps[item.step]
        if step.is_ambiguous(item.field, text):
            raise FieldError(form_field, _("This can be read in two ways. Write it like 2026-12-31 or 1234.50."))
        grade = step.grade(item.field, text, text)
        if grade.correct is None:
            raise FieldError(form_field, translate_message(grade.reason))

    def settle(self, choices: Mapping[Item, str]) -> None:
        """Write the references that a person chose or typed."""
        if not choices.keys() <= set(self.open_items):
            raise InputError(_("Someone else has just saved a reference here, so yours was not saved."))
        self._write(choices)

    def record_check(self, item: Item, text: str) -> None:
        """Write a person's reference for the spot check's item, and note what the models said."""
        if item not in self.all_agreed:
            raise InputError(_("The models no longer agree on this, so nothing was saved."))
        self.settle({item: text})
        place = {"case_position": item.case, "step_position": item.step, "field": item.field}
        self._session.merge(AgreementCheck(job_id=self._job.id, **place, agreed_text=self.all_agreed[item]))

    def accept_agreed(self) -> int:
        """Make the models' answer the reference of every open item on which they agree. Return how many that is."""
        if self.checks_left:
            raise InputError(_("Finish the spot check first."))
        self._write({item: AgreedText(self.all_agreed[item]) for item in self.agreed})
        return len(self.agreed)

    @cached_property
    def _references(self) -> dict[tuple[int, str], str]:
        """The batch's present references, by the position of the case in the job and the key of the step."""
        references = select(JobCase.position, ReferenceAnswer.step_key, ReferenceAnswer.text).where(
            JobCase.job_id == self._job.id,
            Case.id == JobCase.case_id,
            IS_PRESENT_REVISION,
            ReferenceAnswer.revision_id == CaseRevision.id,
        )
        return {(case, key): text for case, key, text in self._session.execute(references)}

    def _judge_check(self, check: AgreementCheck) -> bool | None:
        """Return whether a checked answer passes its reference, which a person may have corrected since."""
        step = self._steps.get(check.step_position)
        if step is None:
            return None
        reference = self._references.get((check.case_position, step.key), "")
        if check.field != WHOLE_STEP:
            reference = self._splitters[step.position](reference).get(check.field, "")
        if not reference:
            return None
        return reference == check.agreed_text or bool(step.grade(check.field, reference, check.agreed_text).correct)

    def _load_case_ids(self) -> dict[int, int]:
        """Return, by position, the ids of the job's cases that are still in the batch with the inputs that were run."""
        run_revision = aliased(CaseRevision)
        query = select(JobCase.position, Case.id).where(
            JobCase.job_id == self._job.id,
            Case.id == JobCase.case_id,
            Case.position.is_not(None),
            IS_PRESENT_REVISION,
            run_revision.id == JobCase.run_revision_id,
            run_revision.inputs_digest == CaseRevision.inputs_digest,
        )
        return dict(self._session.execute(query.order_by(JobCase.position)).all())

    def _list_open_fields(self, step: ReferenceStep, reference: str) -> list[str]:
        if not reference:
            return step.fields
        by_field = self._splitters[step.position](reference)
        # A reference for the whole step is never added to, as that would replace it.
        is_by_field = step.fields != [WHOLE_STEP] and (by_field or isinstance(reference, FieldTexts))
        return [field for field in step.fields if field not in by_field] if is_by_field else []

    def _shuffle(self, thing: object) -> bytes:
        return hashlib.sha256(repr((self._job.launch_token, thing)).encode()).digest()

    def _write(self, texts: Mapping[Item, str]) -> None:
        by_case: defaultdict[int, dict[int, dict[str, str]]] = defaultdict(dict)
        for item, text in texts.items():
            by_case[self.case_ids[item.case]].setdefault(item.step, {})[item.field] = text

        def edit(old: Revision) -> StoredCase:
            references = {
                self._steps[position].key: self._merge(self._steps[position], old.stored, by_field)
                for position, by_field in by_case[old.case_id].items()
            }
            return with_references(old.stored, references)

        batch = self._session.get_one(Batch, self._job.batch_id)
        batch.has_built_references = True
        case_editing.change_each(self._session, batch, list(by_case), edit)

    def _merge(self, step: ReferenceStep, case: StoredCase, by_field: Mapping[str, str]) -> str:
        if WHOLE_STEP in by_field:
            return by_field[WHOLE_STEP]
        return step_fields.lay_over(case.references.get(step.key, ""), by_field, self._splitters[step.position])
