"""Jobs with results, made without a runner, for testing what reads them."""

import secrets

from curator_flask.core import database, grading, jobs, leases, ledger, plans
from curator_flask.core.tables import StepStatus
from curator_flask.providers.billing import bill
from curator_flask.providers.contract import Answer, Request, Usage
from curator_flask.suites import launching, loading


def store_job(engine, path):
    suite = loading.load(path)
    with database.writing(engine) as session:
        return launching.launch(session, suite, suite.read_cases().cases).id


def play_lane(engine, job_id, name, answers, state="completed", cause=None):
    """`answers` maps (case, step) to the model's text, or to None for a step that errors."""
    with database.writing(engine) as session:
        connection = session.connection()
        [lane] = [lane for lane in jobs.lanes_of(session, jobs.find(session, job_id)) if lane.name == name]
        claim, plan = leases.claim(connection, lane.id, secrets.token_hex()), plans.load(session, lane.id)
        for (case, step), text in answers.items():
            place, request = plans.Place(case, 1, step), Request("model", "prompt")
            if text is None:
                ledger.save_step(connection, plan, ledger.FinishedStep(place, StepStatus.ERROR, error="overloaded"))
                continue
            call_id, answer = (
                ledger.start_call(connection, plan, place, 1, request),
                Answer(text, usage=Usage(200, output=50)),
            )
            price = plan.steps[step - 1].price
            ledger.end_call(
                connection,
                ledger.EndedCall(call_id, request, price, answer, 0.1, bill("demo", "", price, answer, None)),
            )
            ledger.save_step(
                connection, plan, ledger.FinishedStep(place, StepStatus.ANSWERED, call_id, text, text, answer.ending)
            )
            for _, reference, raw in plans.ungraded_answers(connection, plan):
                ledger.save_grade(
                    connection, plan, place, grading.grade(plan.steps[step - 1].grader.create(), reference, raw)
                )
        leases.renew(connection, claim, elapsed_s=12.3, steps=len(answers), spent_nano=0, wait_s=None)
        leases.release(connection, claim, leases.LaneEnd(state, cause))


def right_answers(cases, steps):
    return {(c, s): f"answer {s} to letter {c}" for c in range(1, cases + 1) for s in range(1, steps + 1)}
