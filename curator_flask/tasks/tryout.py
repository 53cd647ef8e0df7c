"""Takes one case down the chain. Each answer is saved before it is graded, and before the next call."""

import signal
import threading
from collections.abc import Iterator
from dataclasses import replace

from sqlalchemy import Engine

from curator_flask.config import settings
from curator_flask.connections import connections, models
from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Model, Task, Version
from curator_flask.errors import InputError
from curator_flask.grading import judges, step_contexts
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, tools, versions
from curator_flask.jobs.planning import lane_drafts
from curator_flask.lanes import tasks
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.types import Answer
from curator_flask.tryouts import grader_tryout, try_ledger
from curator_flask.tryouts.tryouts import TriedStep, Tryout
from graders.support.unwrapping import drop_reasoning


def run(engine: Engine, task: Task) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_details: stop.set())  # The call in flight is paid for, so it is awaited.
    tryout = Tryout.from_json(task.request)
    with database.reading(engine) as session:
        definition = versions.definition_of(session.get_one(Version, tryout.version_id))
        chosen = [model for model_id in tryout.model_ids if (model := session.get(Model, model_id))]
        if len(chosen) < len(tryout.model_ids):
            raise InputError(_("The model was removed."))
        targets = [
            CallTarget(
                endpoint=connections.endpoint_of(session, each.connection),
                model=each.model,
                model_id=each.id,
                parameters=each.parameters,
                price=models.price_of(each),
                timeout_s=each.timeout_s,
                max_attempts=1,
                concurrency=1,
            )
            for each in chosen
        ]
        frozen = {address: judges.freeze(session, choice).judge for address, choice in tryout.graders.items()}
        its_judges = {address: judges.call_target(session, judge) for address, judge in frozen.items() if judge}
        contexts = {
            address: step_contexts.load_for_batch(session, task.batch_id, definition, key)
            for address, key in definition.step_keys_by_name.items()
        }

    def save(steps: list[TriedStep]) -> bool:
        return RetryingDatabase(engine).write(
            lambda to: tasks.advance(to, task.id, len(steps), result=[step.to_json() for step in steps])
        )

    tried: list[TriedStep] = []
    for address, step, target in zip(definition.step_names, definition.steps, targets, strict=True):
        prompt = prompts.build(definition, tryout.inputs, [each.answer or "" for each in tried], tryout.sent_extras)
        tried.append(latest := TriedStep(None, None, 0, 0, None, target.endpoint.provider == DEMO))
        parameters = lane_drafts.parameters_for(target.parameters, step.parameters)
        for _turn in _turns(
            engine, target, prompts.start_tool_loop(step, prompt, target.model, parameters), latest, stop
        ):
            if not save(tried):
                return
        if latest.answer is None:
            return
        choice = tryout.graders.get(address)
        grader = create_grader(choice, contexts[address]) if choice else None
        if grader and (address in tryout.references or grader.gates or not grader.grader.needs_reference):
            reference = tryout.references.get(address, "")
            bare = tools.submission(reference, latest.raw_answer or "", latest.turns, latest.ending)
            submission = replace(bare, inputs=tryout.inputs, prompt=prompt.whole)
            graded = grader_tryout.grade(grader, its_judges.get(address), submission, settings().max_grading_s, engine)
            latest.correct, latest.reason, latest.broken_gates = (
                graded.grade.correct,
                graded.grade.reason,
                graded.grade.broken_gates,
            )
            latest.is_judged, latest.judge_cost_nano = bool(graded.judge_calls), graded.judge_cost_nano
            save(tried)


def _turns(
    engine: Engine, target: CallTarget, loop: tools.ToolLoop, step: TriedStep, stop: threading.Event
) -> Iterator[None]:
    """Fills the step in, and yields after each call."""
    while step.answer is None and step.error is None:
        if stop.is_set():
            raise InputError(_("The server was stopped before the last step."))
        call = try_ledger.call(engine, target, loop.request())
        reply, cost = call.reply, call.cost_nano
        step.duration_s += call.duration_s or 0
        step.cost_nano = None if cost is None or step.cost_nano is None else step.cost_nano + cost
        if reply.usage:
            sent, output = step.tokens or (0, 0)
            step.tokens = sent + reply.usage.sent, output + reply.usage.output
        if not isinstance(reply, Answer):
            step.raw_answer, step.error, step.error_detail = reply.text, reply.error_kind, reply.detail
        elif loop.goes_on(reply):
            loop.turns.append(tools.turn_of(reply, call.duration_s))
            step.turns = loop.transcript()
        else:
            step.answer, step.raw_answer, step.ending = drop_reasoning(reply.text), reply.text, loop.ending(reply)
            step.turns = loop.transcript(reply)
        yield
