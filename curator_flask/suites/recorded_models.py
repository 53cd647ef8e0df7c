"""Reads the answers of a suite's recorded models, and finds the recording for each."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.batches import case_matching
from curator_flask.batches.cases import CaseContent, with_labels
from curator_flask.db import database
from curator_flask.db.tables import Batch, Recording
from curator_flask.db.tables.recordings import ANY_INPUTS
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import versions
from curator_flask.lanes.recorded import CaseIdentity
from curator_flask.recordings import answer_lines, recordings, staging
from curator_flask.recordings.matching import Matcher
from curator_flask.suites import stored_batch
from curator_flask.suites.loading import Suite
from curator_flask.suites.model_entries import ModelEntry


@dataclass(frozen=True)
class StagedAnswers:
    """The id of the staged recording of each model that has a file of answers, by the model's name."""

    ids: dict[str, int] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def find_recording(self, session: Session, batch: Batch, entry: ModelEntry) -> Recording:
        """Return the recording that a recorded model runs: that of its file, or else the batch's of its name."""
        if entry.answers:
            step_keys = versions.load_batch_definition(session, batch).step_keys_by_name
            return recordings.claim_for_job(session, batch, self.ids[entry.name], entry.name, step_keys)
        if recording := recordings.find_by_name(session, batch, entry.model_id):
            return recording
        known = quote_names(recording.name for recording in recordings.list_recordings(session, batch)) or "none"
        raise InputError(
            f'The model {quote_names([entry.name])} needs "answers", which names their file. Without it, the batch '
            f"must have recorded answers named {quote_names([entry.model_id])}, and it has {known}."
        )


@contextmanager
def staged(engine: Engine, suite: Suite, cases: Sequence[CaseContent]) -> Iterator[StagedAnswers]:
    """Stage each file of answers. Those that the block does not store with the suite are erased."""
    answers = StagedAnswers()
    with ExitStack() as stack:
        for entry in suite.file.models:
            if entry.answers is None:
                continue
            path = suite.path.parent / entry.answers
            matcher = _make_matcher(engine, suite, cases)
            try:
                with path.open("rb") as file:
                    rows = matcher.iter_rows(answer_lines.read_file(file, path.stat().st_size))
                    answers.ids[entry.name] = stack.enter_context(staging.staged(engine, rows))
            except OSError as problem:
                raise InputError(f"The answers in {path} cannot be read: {problem.strerror}.") from None
            except InputError as problem:
                raise InputError(f"The answers of {quote_names([entry.name])} cannot be used. {problem}") from None
            if unknown := matcher.describe_unknown_cases():
                answers.warnings.append(f"Some answers of {quote_names([entry.name])} are left out. {unknown}")
        yield answers


def _make_matcher(engine: Engine, suite: Suite, cases: Sequence[CaseContent]) -> Matcher:
    """Match by label alone, since the suite says that these are the answers to the cases that it runs."""
    labels = [case.label for case in with_labels(cases)]
    step_names = suite.definition().step_names
    if suite.file.batch:
        with database.reading(engine) as session:
            batch = stored_batch.find_for_suite(session, suite)
            labels = [case.label for case in case_matching.load_known_cases(session, batch) if case.position]
            step_names = versions.load_batch_definition(session, batch).step_names
    return Matcher((CaseIdentity(label, ANY_INPUTS) for label in labels), {name: name for name in step_names})
