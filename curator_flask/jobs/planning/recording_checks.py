"""Tells a user, before a job starts, where its recorded answers do not fit its cases and repeats."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from curator_flask.db.chunks import chunks
from curator_flask.db.tables import CaseRevision, Job, Lane, RecordedAnswer, Recording
from curator_flask.db.tables.recordings import ANY_INPUTS, hash_label
from curator_flask.errors import quote_names
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.lanes import recorded


def list_warnings(session: Session, job: Job, revision_ids: Sequence[int], lanes: Sequence[Lane]) -> list[str]:
    """Warn of each recording that does not fit the job. The revisions are its cases'."""
    return list(dict.fromkeys(_iter_warnings(session, job, revision_ids, lanes)))


def _iter_warnings(session: Session, job: Job, revision_ids: Sequence[int], lanes: Sequence[Lane]) -> Iterator[str]:
    recorded_lanes = [lane for lane in lanes if lane.is_recorded]
    cases = _count_cases(session, revision_ids) if recorded_lanes else Counter()
    for lane in recorded_lanes:
        recording = session.get_one(Recording, lane.steps[0].recording_id)
        name = quote_names([lane.name])
        if missing := job.planned_steps - _count_answers(session, job, recording, cases):
            yield _(
                "%(name)s has no recorded answer to %(count)s of the job's %(all)s steps. Those count as errors.",
                name=name,
                count=figures.count(missing),
                all=figures.count(job.planned_steps),
            )
        if recording.logs and not job.logged_verdicts:
            yield _(
                "The batch's grader will replace every verdict of %(tool)s. Check first that it suits these answers.",
                tool=recording.logs[0].tool,
            )
        for step in recorded.list_steps_needing_calls(job):
            if _lacks_tool_calls(session, recording, step.key):
                yield _(
                    'The step %(step)s has tools, so the answers of %(name)s that lack "tool_calls" count as errors.',
                    step=quote_names([step.name]),
                    name=name,
                )
        trials = session.scalar(select(func.max(RecordedAnswer.trial)).filter_by(recording_id=recording.id)) or 0
        if trials > job.repeats:
            yield _(
                "%(name)s has up to %(count)s answers for each case. To use them all, set Repeats to that number.",
                name=name,
                count=trials,
            )


def _lacks_tool_calls(session: Session, recording: Recording, step_key: str) -> bool:
    step_names = [name for name, key in recording.step_keys.items() if key == step_key]
    without_calls = exists().where(
        RecordedAnswer.recording_id == recording.id,
        RecordedAnswer.step_name.in_(step_names),
        RecordedAnswer.answer.is_not(None),
        RecordedAnswer.tool_calls.is_(None),
    )
    return bool(session.scalar(select(without_calls)))


def _count_cases(session: Session, revision_ids: Sequence[int]) -> Counter[tuple[str, str]]:
    """Count the cases that an answer would fit, by its label's hash and its digest of the inputs."""
    cases: Counter[tuple[str, str]] = Counter()
    for chunk in chunks(revision_ids):
        revisions = select(CaseRevision.label, CaseRevision.inputs_digest).where(CaseRevision.id.in_(chunk))
        for label, inputs_digest in session.execute(revisions):
            cases.update([(hash_label(label), inputs_digest), (hash_label(label), ANY_INPUTS)])
    return cases


def _count_answers(session: Session, job: Job, recording: Recording, cases: Counter[tuple[str, str]]) -> int:
    step_names = [name for name, key in recording.step_keys.items() if key in job.graders]
    case = (RecordedAnswer.label_hash, RecordedAnswer.inputs_digest)
    counts = select(*case, func.count()).where(
        RecordedAnswer.recording_id == recording.id,
        RecordedAnswer.trial <= job.repeats,
        RecordedAnswer.step_name.in_(step_names),
        RecordedAnswer.answer.is_not(None),
    )
    rows = session.execute(counts.group_by(*case))
    return sum(count * cases[label_hash, inputs_digest] for label_hash, inputs_digest, count in rows)
