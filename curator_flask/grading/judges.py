"""The model that a grader asks. A grader is run on the replies that are saved, and stops at one that is missing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from curator_flask.connections import causes, connections
from curator_flask.connections.models import price_of
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge, GraderChoice
from curator_flask.db.records.open_ended import GraderOptions, RequestParameters
from curator_flask.db.records.prices import freeze_price
from curator_flask.db.tables import Call, Job, Lane, Model, ProviderConnection, Purpose
from curator_flask.errors import InputError, quote_names
from curator_flask.grading.step_grader import ReplyNeeded, create_grader
from curator_flask.grading.submissions import StepPlace
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.messages import Message, coded, join_sentences
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import Price
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Answer, Ending, Endpoint, ErrorKind, Failure, Request
from graders import GraderError, Question

NO_REPLY = {Ending.REFUSED: ErrorKind.REJECTED, Ending.FAILED: ErrorKind.UNFINISHED}
# By the hash of the request.
Replies = Mapping[str, str | Failure]


@dataclass(frozen=True)
class CallTarget:
    """Where calls go, and how they are made and priced. `model_id` is the model's row in Settings."""

    endpoint: Endpoint
    model: str
    parameters: RequestParameters
    price: Price | None
    timeout_s: float
    max_attempts: int
    concurrency: int
    model_id: int | None = field(default=None, kw_only=True)

    @property
    def identity(self) -> str:
        """The model and its server. Steps whose judges are the same in this share their concurrency and their waits."""
        return f"{self.model} at {self.endpoint.base_url}"


def freeze(session: Session, choice: GraderChoice) -> FrozenGrader:
    """Return the grader as a job records it, with its judge as Settings has that at present."""
    if not create_grader(choice).grader.asks_a_model:
        return _freeze_with_judge(choice, None)
    model = session.get(Model, choice.judge_id) if choice.judge_id else None
    if model is None:
        name = quote_names([choice.options.get("model", "")])
        raise InputError(_("Settings no longer has the judge %(name)s. Choose another for that step.", name=name))
    judge = FrozenJudge(
        name=model.name,
        connection_id=model.connection_id,
        model=model.model,
        parameters=model.parameters,
        concurrency=model.concurrency,
        model_id=model.id,
        provider=model.connection.provider,
        price=freeze_price(price_of(model)),
        base_url=model.connection.base_url,
        timeout_s=model.timeout_s,
        max_attempts=model.max_attempts,
    )
    call_target(session, judge)  # Raises if the judge cannot run.
    return _freeze_with_judge(choice, judge)


def refreeze(session: Session, frozen: FrozenGrader) -> FrozenGrader:
    """Freeze a job's grader again as it was, but with its judge's present price and URL."""
    judge = frozen.judge
    if judge:
        judge = replace(judge, base_url=call_target(session, judge).endpoint.base_url)
        model = session.get(Model, judge.model_id)
        if model and model.model == judge.model:
            judge = replace(judge, price=freeze_price(price_of(model)) or judge.price)
    return _freeze_with_judge(frozen.choice, judge)


def _freeze_with_judge(choice: GraderChoice, judge: FrozenJudge | None) -> FrozenGrader:
    step = create_grader(choice)
    return FrozenGrader(
        name=choice.name,
        options=choice.options,
        gates=choice.gates,
        judge=judge,
        version=step.grader.version,
        needs_reference=step.grader.needs_reference,
        reads_the_case=step.grader.reads_the_case,
        has_gates=step.has_gates,
    )


def call_target(session: Session, judge: FrozenJudge) -> CallTarget:
    try:
        endpoint = connections.endpoint_of(session, session.get(ProviderConnection, judge.connection_id))
    except InputError as problem:
        raise InputError(
            _("The judge %(name)s cannot run. %(cause)s", name=quote_names([judge.name]), cause=problem)
        ) from None
    return CallTarget(
        endpoint=endpoint,
        model=judge.model,
        parameters=judge.parameters,
        price=Price.from_json(judge.price) if judge.price else None,
        timeout_s=judge.timeout_s,
        max_attempts=judge.max_attempts,
        concurrency=judge.concurrency,
        model_id=judge.model_id,
    )


def saved_replies(connection: Connection, judge: CallTarget, lane_id: int, place: StepPlace) -> dict[str, str]:
    """Return the latest reply to each request that the judge's server has answered about one step.

    The request's hash covers the model's id. Another server may run a different model under the same id.
    """
    calls = select(Call.request_hash, Call.reply).filter_by(
        lane_id=lane_id, purpose=Purpose.JUDGE, address=judge.endpoint.base_url, **place._asdict()
    )
    return {digest: reply["text"] for digest, reply in connection.execute(calls.order_by(Call.id)) if reply}


def read_reply(reply: Answer | Failure) -> str | Failure:
    """Return the text that a judge replied with. A refusal, or a failure of the judge's own, is no reply."""
    if isinstance(reply, Failure):
        return reply
    if reply.ending in NO_REPLY:
        return Failure(NO_REPLY[reply.ending], reply.detail or one_line(reply.text))
    return reply.text


def asker(judge: CallTarget, replies: Replies) -> Callable[[Question], str]:
    def ask(question: Question) -> str:
        request = Request(
            judge.model, question.prompt, question.system, json_schema=question.json_schema, **judge.parameters
        )
        if (reply := replies.get(request.digest())) is None:
            raise ReplyNeeded(request)
        if isinstance(reply, Failure):
            raise GraderError(no_reply(reply))
        return reply

    return ask


def no_reply(failure: Failure) -> Message:
    """Return the message that says why a judge gave no reply."""
    cause = join_sentences([causes.SENTENCES[failure.error_kind], failure.detail])
    return coded("judge_gave_no_reply", "The judge gave no reply. %(cause)s", cause=cause)


def judged_positions(job: Job) -> list[int]:
    """Return the positions of the job's steps whose graders ask a model."""
    return [step.position for step in job.version.steps if job.graders[step.key].judge]


class GraderIdentity(NamedTuple):
    """What of a frozen grader bears on its verdicts. A judge's price or display name does not."""

    name: str
    version: str
    options: GraderOptions
    judge_parameters: RequestParameters


def grader_identity(grader: FrozenGrader) -> GraderIdentity:
    judge = grader.judge
    if judge is None:
        return GraderIdentity(grader.name, grader.version, grader.options, {})
    options = grader.options | {"model": f"{judge.model} ({judge.provider})"}
    if judge.base_url:
        options["address"] = judge.base_url
    return GraderIdentity(grader.name, grader.version, options, judge.parameters)


def find_self_judged_lanes(graders: Sequence[FrozenGrader], lanes: Sequence[Lane]) -> list[str]:
    """The names of the lanes that have a step judged by the model that answers it. `graders` is in step order."""

    def is_same(first: str, second: str) -> bool:
        first, second = first.rpartition("/")[2], second.rpartition("/")[2]  # A gateway puts the maker's name first.
        return is_release_of(first, second) or is_release_of(second, first)

    return [
        lane_names.display_name(lane.name)
        for lane in lanes
        if any(g.judge and is_same(g.judge.model, s.model) for g, s in zip(graders, lane.steps, strict=True))
    ]


def warnings(names: Sequence[str]) -> Iterator[str]:
    for name in names:
        yield _("The judge grades its own answers, those of %(name)s. Models tend to favour their own.", name=name)
