"""The task behind *Try one case*, which takes one case through every step of an interpreter.

Each answer is saved before it is graded, and before the next call.
"""

import signal
import threading

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.connections import connections, models
from curator_flask.db import database
from curator_flask.db.retrying import RetryingDatabase
from curator_flask.db.tables import Model, Task, Version
from curator_flask.documents import store
from curator_flask.errors import InputError
from curator_flask.grading import judges, step_contexts, submissions
from curator_flask.grading.judges import CallTarget
from curator_flask.grading.step_grader import create_grader
from curator_flask.i18n.translate import _
from curator_flask.interpreters import prompts, tools, versions
from curator_flask.jobs.planning import lane_drafts
from curator_flask.lanes import obstacles, tasks
from curator_flask.lanes.ledger import EndedCall
from curator_flask.providers.catalogue import DEMO, SendDocuments
from curator_flask.providers.endpoints.setups import find_setup
from curator_flask.providers.types import Answer
from curator_flask.tryouts import grader_tryout, try_ledger
from curator_flask.tryouts.tryouts import TriedStep, Tryout
from graders.support.unwrapping import drop_reasoning


def run(engine: Engine, task: Task) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_details: stop.set())  # The call in flight is paid for, so it is awaited.
    with database.reading(engine) as session:
        trial = _TryoutTrial(engine, session, task, stop)
    trial.run()


class _TryoutTrial:
    """One try's pass through the steps. It reads all that it needs at the start, so no session stays open in a call."""

    def __init__(self, engine: Engine, session: Session, task: Task, stop: threading.Event) -> None:
        self._engine = engine
        self._task_id = task.id
        self._stop = stop
        self._tryout = Tryout.from_json(task.request)
        self._definition = versions.load_definition(session.get_one(Version, self._tryout.version_id))
        self._inputs = store.load_inputs(session.connection(), self._tryout.inputs)
        self._targets = _load_targets(session, self._tryout)
        self._judges = _load_judges(session, self._tryout)
        self._contexts = {
            step_name: step_contexts.load_for_batch(session, task.batch_id, self._definition, step_key)
            for step_name, step_key in self._definition.step_keys_by_name.items()
        }
        self._tried_steps: list[TriedStep] = []

    def run(self) -> None:
        """Answer and grade each step in order, until one fails or the task is deleted."""
        definition = self._definition
        for step_name, step, target in zip(definition.step_names, definition.steps, self._targets, strict=True):
            prompt = self._build_prompt(len(self._tried_steps), target.send_documents)
            parameters = lane_drafts.parameters_for(target.parameters, step.parameters)
            loop = prompts.start_tool_loop(step, prompt, target.model, parameters)
            tried = TriedStep(is_demo=target.endpoint.provider == DEMO, send_documents=target.send_documents)
            if find_setup(target.parameters):
                tried.endpoint_parameters = target.parameters
            self._tried_steps.append(tried)
            if obstacle := obstacles.find(prompt, parameters):
                tried.error = obstacle.cause
                tried.error_detail = obstacle.detail
                self._save()
            while tried.answer is None and tried.error is None:
                if self._stop.is_set():
                    raise InputError(_("The server was stopped before the last step."))
                call = try_ledger.send(self._engine, target, loop.request())
                _add_usage(tried, call)
                _add_reply(tried, call, loop)
                if not self._save():
                    return
            if tried.answer is None:
                return
            self._grade(tried, step_name)

    def _build_prompt(self, step_index: int, send_documents: SendDocuments) -> prompts.Prompt:
        answers = [earlier.answer or "" for earlier in self._tried_steps[:step_index]]
        return prompts.build(self._definition, self._inputs, answers, self._tryout.sent_extras, send_documents)

    def _grade(self, tried: TriedStep, step_name: str) -> None:
        """Grade the latest step's answer and save the grade, if the step has a grader with something to check."""
        choice = self._tryout.graders.get(step_name)
        if not choice:
            return
        grader = create_grader(choice, self._contexts[step_name])
        lacks_reference = grader.grader.needs_reference and step_name not in self._tryout.references
        if lacks_reference and not grader.gates:
            return
        reference = self._tryout.references.get(step_name, "")
        submission = tools.build_submission(reference, tried.raw_answer or "", tried.turns, tried.ending)
        judge = self._judges.get(step_name)
        prompt = self._build_prompt(len(self._tried_steps) - 1, judges.documents_form_for(judge))
        submission = submissions.with_case(submission, self._inputs, prompt)
        graded = grader_tryout.grade(grader, judge, submission, settings().max_grading_s, self._engine)
        tried.correct = graded.grade.correct
        tried.reason = graded.grade.reason
        tried.broken_gates = graded.grade.broken_gates
        tried.is_judged = bool(graded.judge_calls)
        tried.judge_cost_nano = graded.judge_cost_nano
        self._save()

    def _save(self) -> bool:
        """Save the steps so far as the task's result. Return False if the task has been deleted."""
        result = [step.to_json() for step in self._tried_steps]
        return RetryingDatabase(self._engine).write(
            lambda connection: tasks.advance(connection, self._task_id, len(result), result=result)
        )


def _load_targets(session: Session, tryout: Tryout) -> list[CallTarget]:
    """Return where each step's calls go. A try makes one attempt at each call."""
    step_models = []
    for model_id in tryout.model_ids:
        model = session.get(Model, model_id)
        if model is None:
            raise InputError(_("The model was removed."))
        step_models.append(model)
    return [
        CallTarget(
            endpoint=connections.load_endpoint(session, model.connection),
            model=model.model,
            model_id=model.id,
            parameters=model.parameters,
            price=models.find_price(model),
            timeout_s=model.timeout_s,
            max_attempts=1,
            concurrency=1,
        )
        for model in step_models
    ]


def _load_judges(session: Session, tryout: Tryout) -> dict[str, CallTarget]:
    """Return where each judge's calls go, by step name."""
    frozen = {step_name: judges.freeze(session, choice).judge for step_name, choice in tryout.graders.items()}
    return {step_name: judges.load_call_target(session, judge) for step_name, judge in frozen.items() if judge}


def _add_usage(tried: TriedStep, call: EndedCall) -> None:
    """Add a call's time, cost and tokens to its step. One unknown cost makes the step's cost unknown."""
    tried.duration_s += call.duration_s or 0
    if tried.cost_nano is None or call.cost_nano is None:
        tried.cost_nano = None
    else:
        tried.cost_nano += call.cost_nano
    if usage := call.reply.usage:
        sent, output = tried.tokens or (0, 0)
        tried.tokens = (sent + usage.sent, output + usage.output)


def _add_reply(tried: TriedStep, call: EndedCall, loop: tools.ToolLoop) -> None:
    """Record a call's reply as the step's error, as one more turn of its tool loop, or as its answer."""
    reply = loop.with_earlier_parts(call.reply) if isinstance(call.reply, Answer) else call.reply
    if not isinstance(reply, Answer):
        tried.raw_answer = reply.text
        tried.error = reply.error_kind
        tried.error_detail = reply.detail
    elif loop.needs_another_turn(reply):
        loop.add_turn(reply, call.duration_s)
        tried.turns = loop.transcript()
    else:
        tried.answer = drop_reasoning(reply.text)
        tried.raw_answer = reply.text
        tried.ending = loop.ending(reply)
        tried.turns = loop.transcript(reply)
