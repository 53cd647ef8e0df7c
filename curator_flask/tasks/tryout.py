"""Takes one case down the chain. Each answer is saved before it is graded, and before the next call."""

import signal
import threading
import time
from dataclasses import asdict
from functools import partial

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError

from curator_flask.core import connections, database, grading, interpreters, models, probes, prompts, tasks
from curator_flask.core.errors import InputError
from curator_flask.core.grading import GraderChoice
from curator_flask.core.language import _
from curator_flask.core.tables import Model, Task, Version
from curator_flask.core.tables.base import utc_now
from curator_flask.core.tryouts import TriedStep, Tryout
from curator_flask.providers.asking import ask
from curator_flask.providers.billing import bill
from curator_flask.providers.catalogue import DEMO
from curator_flask.providers.contract import Answer, Endpoint, Request
from graders.unwrapping import drop_reasoning


def run(engine: Engine, task: Task) -> None:
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_details: stop.set())  # The call in flight is paid for, so it is awaited.
    tryout = Tryout(**task.request)
    with database.reading(engine) as session:
        definition = interpreters.definition_of(session.get_one(Version, tryout.version_id))
        chosen = [model for model_id in tryout.model_ids if (model := session.get(Model, model_id))]
        if len(chosen) < len(tryout.model_ids):
            raise InputError(_("The model was removed."))
        endpoints = [connections.endpoint_of(session, model.connection) for model in chosen]

    tried: list[TriedStep] = []
    for address, step, model, endpoint in zip(definition.addresses, definition.steps, chosen, endpoints, strict=True):
        if stop.is_set():
            raise InputError(_("The server was stopped before the last step."))
        prompt = prompts.build(definition, tryout.inputs, [each.answer or "" for each in tried], tryout.sent_extras)
        request = Request(model.model, prompt.text, prompt.system, **(model.parameters | step.parameters))
        tried.append(latest := _call(model, endpoint, request))
        if not _save(engine, task.id, tried) or latest.answer is None:
            return
        if address in tryout.references:
            grader = GraderChoice(**tryout.graders[address]).create()
            grade = grading.grade(grader, tryout.references[address], latest.raw_answer or "")
            latest.correct, latest.reason = grade.correct, grade.reason
            latest.broken_gates = grade.broken_gates
            _save(engine, task.id, tried)


def _call(model: Model, endpoint: Endpoint, request: Request) -> TriedStep:
    price, started_at, start = models.price_of(model), utc_now(), time.monotonic()
    reply = probes.in_time(lambda channel, seconds: ask(channel, endpoint, request, seconds), model.timeout_s)
    step = partial(
        TriedStep,
        raw_answer=reply.text,
        duration_s=time.monotonic() - start,
        cost_nano=bill(endpoint.provider, model.model, price, reply, started_at).cost_nano,
        tokens=(reply.usage.sent, reply.usage.output) if reply.usage else None,
        is_demo=endpoint.provider == DEMO,
    )
    if isinstance(reply, Answer):
        return step(drop_reasoning(reply.text), ending=reply.ending)
    return step(None, error=reply.trouble, error_detail=reply.detail)


def _save(engine: Engine, task_id: int, tried: list[TriedStep]) -> bool:
    while True:
        try:
            with database.writing(engine) as session:
                return tasks.advance(session.connection(), task_id, len(tried), result=list(map(asdict, tried)))
        except OperationalError:
            time.sleep(1)
