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
from curator_flask.sheets.documents import local_files
from curator_flask.suites import launching, loading


def store_job(engine, path):
    """Queue the job of the suite at this path, and return its id."""
    with database.writing(engine) as session:
        return _store(session, path)


def play_lane(engine, job_id, name, answers, state="completed", cause=None):
    """Store a lane's answers as if it had run, and leave it in this state.

    `answers` maps (case, step) or (case, step, trial) to the model's text, or to None for a step that errors.
    Call it before any supervisor starts, as one would take the queued lane.
    """
    with database.writing(engine) as session:
        _play(session, job_id, name, answers, state, cause)


def _store(session, path):
    suite = loading.load(path)
    imported = suite.read_cases()
    local_files.store_documents(session.connection(), imported)
    return launching.launch(session, suite, imported.cases).id


def _play(session, job_id, name, answers, state="completed", cause=None):
    connection = session.connection()
    [lane] = [lane for lane in find_job(session, job_id).lanes if lane.name == name]
    claim = leases.claim(connection, lane.id, secrets.token_hex())
    plan = plans.load(session, lane.id)
    for (case, step, *trial), text in answers.items():
        place = StepPlace(case, trial[0] if trial else 1, step)
        request = Request("model", "prompt")
        if text is None:
            ledger.save_step(connection, plan, ledger.FinishedStep(place, StepStatus.ERROR, error="overloaded"))
            continue
        call_id = ledger.start_call(connection, ledger.NewCall.make(lane.id, place, 1, request, "answer"), utc_now())
        answer = Answer(text, usage=Usage(200, output=50))
        price = plan.steps[step - 1].price
        bill = price_call("demo", "", price, answer, None)
        ledger.end_call(connection, ledger.EndedCall(call_id, request, price, answer, duration_s=0.1, bill=bill))
        ledger.save_step(
            connection, plan, ledger.FinishedStep(place, StepStatus.ANSWERED, call_id, text, text, answer.ending)
        )
        for saved in grading_queue.load_ungraded(connection, plan, [step]):
            grade = step_grader.grade(step_grader.create_grader(plan.step_at(place).grader), saved.submission)
            ledger.save_grade(connection, plan, place, grade)
    leases.renew(connection, claim, elapsed_s=12.3, steps=len(answers), spent_nano=0, wait_s=None)
    leases.release(connection, claim, leases.LaneEnd(state, cause))


def right_answers(cases, steps):
    """Return the references of the usual cases, by (case, step)."""
    return {
        (case, step): f"answer {step} to letter {case}" for case in range(1, cases + 1) for step in range(1, steps + 1)
    }


def mark(engine, case, correct):
    """Mark a case's answer, at the first step and model of job 1."""
    with database.writing(engine) as session:
        job = find_job(session, 1)
        step = session.scalar(select(StepResult).filter_by(case_position=case))
        user = session.scalar(select(User)) or users.add(session, "marker@example.org", "reviewer", "no password")
        seen = marks.step_fingerprint(session, job, step)
        marks.save_mark(
            session, job, step, marks.MarkInput(correct), user_id=user.id, token=secrets.token_hex(), seen=seen
        )


def right(count, of=20):
    """Return one model's answers for `played`: the first few right, and the rest wrong."""
    return [True] * count + ["no"] * (of - count)


def played(bench, engine, answers, steps=1, **suite):
    """Store a finished job, and return its id.

    `answers` has a list for each model, in the order of cases and steps. True stands for the right answer.
    """
    suite.setdefault("cases", len(next(iter(answers.values()))) // steps)
    suite.setdefault("models", list(answers))
    path = bench.suite(steps=steps, **suite)
    with database.writing(engine) as session:  # One transaction, so that a running supervisor sees no queued lane.
        job = _store(session, path)
        for name, texts in answers.items():
            references = right_answers(len(texts) // steps, steps)
            lane_answers = {}
            for place, text in zip(references, texts, strict=True):
                lane_answers[place] = references[place] if text is True else text
            _play(session, job, name, lane_answers)
    return job
