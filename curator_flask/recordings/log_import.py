"""Makes one job from another tool's logs: an interpreter, a batch of the logs' cases, and a lane for each model."""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask import messages
from curator_flask.batches import batches, case_editing
from curator_flask.batches.cases import HOLDOUT, CaseContent
from curator_flask.batches.revisions import StoredCase
from curator_flask.db import database
from curator_flask.db.records.conversations import make_conversation
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.interpreters import Input
from curator_flask.db.records.recordings import LoggedTask
from curator_flask.db.tables import Batch
from curator_flask.db.tables.recordings import hash_label
from curator_flask.errors import InputError, quote_names
from curator_flask.eval_logs.types import LoggedCase, LoggedRun
from curator_flask.i18n.translate import _
from curator_flask.interpreters import dialogue, versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.jobs import launch
from curator_flask.jobs.launch import JobOptions
from curator_flask.jobs.planning.lane_drafts import Candidate
from curator_flask.messages import coded
from curator_flask.names import make_distinct
from curator_flask.providers.prices import to_nano
from curator_flask.providers.text import one_line
from curator_flask.providers.types import ChatMessage
from curator_flask.recordings import grader_choice, recordings, staging
from curator_flask.recordings.matching import AnswerRow
from graders import Submission
from graders.one_of import OneOf, join_alternatives
from graders.support.text import trim

INPUT = "input"
MAX_NAME_LENGTH = 150
# A case's task and its id there.
CaseKey = tuple[str, str]


@dataclass(frozen=True)
class _Import:
    """What the logs come to, before any of it is stored."""

    tool: str
    name: str
    definition: Definition
    grader: GraderChoice
    cases: dict[CaseKey, StoredCase]
    runs_by_lane: dict[str, list[LoggedRun]]
    repeats: int


def import_runs(engine: Engine, runs: Sequence[LoggedRun]) -> int:
    """Store the runs of one tool, and queue a job that counts their verdicts. Return its id."""
    planned = _plan(runs)
    launch.check_size(len(planned.cases) * planned.repeats, len(planned.runs_by_lane))
    with ExitStack() as stack:
        staged_ids = {
            name: stack.enter_context(staging.staged(engine, _iter_rows(planned, lane_runs)))
            for name, lane_runs in planned.runs_by_lane.items()
        }
        with database.writing(engine) as session:
            return _queue_job(session, planned, _store_batch(session, planned), staged_ids)


def _plan(runs: Sequence[LoggedRun]) -> _Import:
    tasks = list(dict.fromkeys(run.task for run in runs))
    step = StepDefinition(name=_("Answer"), instruction="{{" + INPUT + "}}", key=versions.new_step_key())
    definition = Definition((Input(INPUT, key=INPUT),), (step,))
    logged_cases = _merge_cases(runs)
    has_alternatives = any(len(case.targets) > 1 for case in logged_cases.values())
    cases = {
        (task, case_id): StoredCase.from_content(
            _make_case(case, step.name, task if len(tasks) > 1 else None, has_alternatives), definition
        )
        for (task, case_id), case in logged_cases.items()
    }
    return _Import(
        tool=runs[0].tool,
        name=f"{one_line(', '.join(tasks), MAX_NAME_LENGTH)} ({runs[0].tool})",
        definition=definition,
        grader=GraderChoice(OneOf.name)
        if has_alternatives
        else grader_choice.choose(_iter_verdicts(runs, logged_cases)),
        cases=cases,
        runs_by_lane=_assign_lanes(runs),
        # Every model of a job has the same repeats. With more, a shorter log would seem to have failed.
        repeats=min(run.repeats for run in runs),
    )


def _merge_cases(runs: Sequence[LoggedRun]) -> dict[CaseKey, LoggedCase]:
    """Return every case of any log. Refuse logs that ask different things under one id, as they cannot be paired."""
    cases: dict[CaseKey, LoggedCase] = {}
    for run in runs:
        for case in run.cases:
            if cases.setdefault((run.task, case.id), case).fingerprint != case.fingerprint:
                raise InputError(
                    _(
                        "In the task %(task)s, the case %(case)s of %(model)s is not the same as in another log. "
                        "Import only logs that ran the same cases.",
                        task=quote_names([run.task]),
                        case=quote_names([case.id]),
                        model=quote_names([run.model]),
                    )
                )
    return cases


def _iter_verdicts(runs: Sequence[LoggedRun], cases: Mapping[CaseKey, LoggedCase]) -> Iterator[tuple[Submission, bool]]:
    """Yield each answer that has a target, with the tool's verdict on it. The logs take turns."""
    for answers in zip_longest(*(run.answers for run in runs)):
        for run, answer in zip(runs, answers, strict=True):
            if answer and answer.text is not None and answer.correct is not None:
                for target in cases[run.task, answer.case_id].targets:
                    yield Submission(target, answer.text), answer.correct


def _make_case(case: LoggedCase, step_name: str, task: str | None, has_alternatives: bool) -> CaseContent:
    """Return a case of the batch. Where the logs have several tasks, it is labelled and tagged with its own."""
    targets = [trim(target) for target in case.targets if trim(target)]
    references = {step_name: join_alternatives(targets) if has_alternatives else targets[0]} if targets else {}
    inputs = {INPUT: _make_input(case.input)}
    if task is None:
        return CaseContent(case.id, dict(inputs), references)
    # That one tag would put the task's cases in the holdout, and so leave them out of the job.
    tag = f"{task} (task)" if task.lower() == HOLDOUT else task
    return CaseContent(f"{task}/{case.id}", dict(inputs), references, (tag,))


def _make_input(logged: str | list[dict[str, str]]) -> str:
    """Return a text or a conversation. Messages that cannot be one, such as a tool's, become a transcript."""
    if isinstance(logged, str):
        return logged
    try:
        return make_conversation(logged)
    except ValueError:
        return dialogue.write_transcript(ChatMessage(role=each["role"], content=each["content"]) for each in logged)


def _assign_lanes(runs: Sequence[LoggedRun]) -> dict[str, list[LoggedRun]]:
    """Put each model's tasks in one lane. The reader has already numbered a model that ran a task twice."""
    lanes: defaultdict[str, list[LoggedRun]] = defaultdict(list)
    for run in runs:
        lanes[run.model].append(run)
    names = make_distinct(one_line(model, MAX_NAME_LENGTH) for model in lanes)
    return dict(zip(names, lanes.values(), strict=True))


def _iter_rows(planned: _Import, runs: Sequence[LoggedRun]) -> Iterator[AnswerRow]:
    for run in runs:
        for answer in run.answers:
            case = planned.cases[run.task, answer.case_id]
            yield AnswerRow(
                label_hash=hash_label(case.label),
                inputs_digest=case.inputs_digest,
                trial=answer.trial,
                step_name=planned.definition.steps[0].key,
                answer=answer.text,
                error=(answer.error or "") if answer.text is None else None,
                cost_nano=None if answer.cost_usd is None else to_nano(answer.cost_usd),
                duration_s=answer.time_s,
                usage=asdict(answer.usage) if answer.usage else None,
                served_model=answer.served_model,
                ending=answer.ending,
                correct=answer.correct,
                reason=answer.reason,
            )


def _store_batch(session: Session, planned: _Import) -> Batch:
    """Store a new interpreter with a batch of the cases. Nothing that is there already is touched."""
    taken_names = [interpreter.name for interpreter in versions.list_interpreters(session)]
    name = make_distinct([*taken_names, planned.name])[-1]
    version = versions.save(session, None, name, planned.definition)
    batch = batches.create(session, version.interpreter_id, name, graders={version.steps[0].key: planned.grader})
    case_editing.append_stored(session, batch, list(planned.cases.values()))
    return batch


def _queue_job(session: Session, planned: _Import, batch: Batch, staged_ids: Mapping[str, int]) -> int:
    candidates = []
    for name, runs in planned.runs_by_lane.items():
        recording = recordings.add_staged(session, batch, staged_ids[name], name)
        recording.logs = [_describe_log(run, planned.repeats) for run in runs]
        candidates.append(Candidate(name, None, recording=recording))
    draft = launch.draft_job(session, batch, candidates, JobOptions(repeats=planned.repeats))
    draft.job.graders = {
        key: replace(grader, verdicts_of=planned.tool, needs_reference=False)
        for key, grader in draft.job.graders.items()
    }
    return launch.queue_job(session, draft, secrets.token_hex()).id


def _describe_log(run: LoggedRun, repeats: int) -> LoggedTask:
    cautions = list(run.cautions)
    if run.repeats > repeats:
        cautions.append(
            coded(
                "log_has_more_repeats",
                "Its log has %(logged)s trials of each case. We took the first %(taken)s, so that every model has "
                "the same number.",
                logged=run.repeats,
                taken=repeats,
            )
        )
    return LoggedTask(
        tool=run.tool,
        task=run.task,
        scorer=run.scorer,
        reported_accuracy=run.reported_accuracy,
        stored_cautions=[messages.to_json(caution) for caution in cautions],
    )
