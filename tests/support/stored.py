"""Jobs with results, made without a runner, for testing what reads them."""

import secrets

from sqlalchemy import select

from curator_flask.accounts import users
from curator_flask.db import database
from curator_flask.db.tables import StepResult, StepStatus, User
from curator_flask.db.tables.base import utc_now
from curator_flask.grading import step_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.jobs.lookup import find_job
from curator_flask.lanes import grading_queue, leases, ledger, plans
from curator_flask.providers.billing import price_call
from curator_flask.providers.types import Answer, Request, Usage
from curator_flask.review import marks
from curator_flask.suites import launching, loading


def store_job(engine, path):
    with database.writing(engine) as session:
        return _store(session, path)


def play_lane(engine, job_id, name, answers, state="completed", cause=None):
    """`answers` maps (case, step) or (case, step, trial) to the model's text, or to None for a step that errors.

    Call it before any supervisor starts, as one would take the queued lane.
    """
    with database.writing(engine) as session:
        _play(session, job_id, name, answers, state, cause)


def _store(session, path):
    suite = loading.load(path)
    return launching.launch(session, suite, suite.read_cases().cases).id


def _play(session, job_id, name, answers, state="completed", cause=None):
    connection = session.connection()
    [lane] = [lane for lane in find_job(session, job_id).lanes if lane.name == name]
    claim, plan = leases.claim(connection, lane.id, secrets.token_hex()), plans.load(session, lane.id)
    for (case, step, *trial), text in answers.items():
        place, request = StepPlace(case, *trial or [1], step), Request("model", "prompt")
        if text is None:
            ledger.save_step(connection, plan, ledger.FinishedStep(place, StepStatus.ERROR, error="overloaded"))
            continue
        call_id = ledger.start_call(connection, ledger.NewCall.of(lane.id, place, 1, request, "answer"), utc_now())
        answer = Answer(text, usage=Usage(200, output=50))
        price = plan.steps[step - 1].price
        ledger.end_call(
            connection,
            ledger.EndedCall(call_id, request, price, answer, 0.1, price_call("demo", "", price, answer, None)),
        )
        ledger.save_step(
            connection, plan, ledger.FinishedStep(place, StepStatus.ANSWERED, call_id, text, text, answer.ending)
        )
        for saved in grading_queue.load_ungraded(connection, plan, [step]):
            grade = step_grader.grade(step_grader.create_grader(plan.step_at(place).grader), saved.submission)
            ledger.save_grade(connection, plan, place, grade)
    leases.renew(connection, claim, elapsed_s=12.3, steps=len(answers), spent_nano=0, wait_s=None)
    leases.release(connection, claim, leases.LaneEnd(state, cause))


def right_answers(cases, steps):
    return {(c, s): f"answer {s} to letter {c}" for c in range(1, cases + 1) for s in range(1, steps + 1)}


def mark(engine, case, correct):
    """On the first step and model of job 1."""
    with database.writing(engine) as session:
        job, step = find_job(session, 1), session.scalar(select(StepResult).filter_by(case_position=case))
        user = session.scalar(select(User)) or users.add(session, "marker@example.org", "reviewer", "no password")
        seen = marks.step_fingerprint(session, job, step)
        marks.save_mark(
            session, job, step, marks.MarkInput(correct), user_id=user.id, token=secrets.token_hex(), seen=seen
        )


def played(bench, engine, answers, steps=1, **suite):
    """A finished job. `answers` has a list for each model, in the order of cases and steps. True is the right one."""
    suite.setdefault("cases", len(next(iter(answers.values()))) // steps)
    path = bench.suite(steps=steps, models=list(answers), **suite)
    with database.writing(engine) as session:  # One transaction, so that a running supervisor sees no queued lane.
        job = _store(session, path)
        for name, texts in answers.items():
            right = right_answers(len(texts) // steps, steps).items()
            given = {at: good if text is True else text for (at, good), text in zip(right, texts, strict=True)}
            _play(session, job, name, given)
    return job
