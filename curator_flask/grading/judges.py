"""Freezes a step's grader and its judge for a job, and reads the judge's replies.

A judge is a model that a grader asks. `judge_loop` explains how the two take turns.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import Connection, select
from sqlalchemy.orm import Session

from curator_flask.connections import causes, connections
from curator_flask.connections.models import find_price
from curator_flask.db.records.graders import FrozenGrader, FrozenJudge, GraderChoice
from curator_flask.db.records.open_ended import GraderOptions, RequestParameters
from curator_flask.db.records.prices import freeze_price
from curator_flask.db.tables import Call, Job, Lane, Model, ProviderConnection, Purpose
from curator_flask.errors import InputError, quote_names
from curator_flask.grading.step_grader import ReplyNeeded, create_grader
from curator_flask.grading.submissions import CaseSubmission, StepPlace
from curator_flask.i18n import lane_names
from curator_flask.i18n.translate import _
from curator_flask.messages import Message, coded, join_sentences
from curator_flask.providers import attachments
from curator_flask.providers.catalogue import HTTP, SendDocuments
from curator_flask.providers.price_list import is_release_of
from curator_flask.providers.prices import Price
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Answer, Ending, Endpoint, ErrorKind, Failure, Request
from graders import GraderError, Question, Submission

# The endings that count as no reply, each with the error kind that it is reported as.
NO_REPLY = {Ending.REFUSED: ErrorKind.REJECTED, Ending.FAILED: ErrorKind.UNFINISHED}
# A judge's replies, by the hash of the request.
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

    @property
    def send_documents(self) -> SendDocuments:
        return attachments.find_setting(self.endpoint.provider, self.parameters)


def documents_form_for(judge: CallTarget | None) -> SendDocuments:
    """Return how a grader gets documents: as its judge's own setting says, or as text if it has no judge."""
    return judge.send_documents if judge else SendDocuments.TEXT


def freeze(session: Session, choice: GraderChoice) -> FrozenGrader:
    """Return the grader as a job records it, with its judge as Settings has that at present."""
    if not create_grader(choice).grader.asks_a_model:
        return _freeze_with_judge(choice, None)
    model = session.get(Model, choice.judge_id) if choice.judge_id else None
    if model is None:
        name = quote_names([choice.options.get("model", "")])
        raise InputError(_("The judge %(name)s is no longer in Settings. Choose another for that step.", name=name))
    if model.connection.provider == HTTP:
        raise InputError(
            _("%(name)s is an endpoint, so it cannot be a judge. Choose a model.", name=quote_names([model.name]))
        )
    judge = FrozenJudge(
        name=model.name,
        connection_id=model.connection_id,
        model=model.model,
        parameters=model.parameters,
        concurrency=model.concurrency,
        model_id=model.id,
        provider=model.connection.provider,
        price=freeze_price(find_price(model)),
        base_url=model.connection.base_url,
        timeout_s=model.timeout_s,
        max_attempts=model.max_attempts,
    )
    load_call_target(session, judge)  # Raises if the judge cannot run.
    return _freeze_with_judge(choice, judge)


def refreeze(session: Session, frozen: FrozenGrader) -> FrozenGrader:
    """Freeze a job's grader again as it was, but with its judge's present price and URL."""
    if frozen.verdicts_of:
        return frozen
    judge = frozen.judge
    if judge:
        judge = replace(judge, base_url=load_call_target(session, judge).endpoint.base_url)
        model = session.get(Model, judge.model_id)
        if model and model.model == judge.model:
            judge = replace(judge, price=freeze_price(find_price(model)) or judge.price)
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


def load_call_target(session: Session, judge: FrozenJudge) -> CallTarget:
    """Return where a judge's calls go, with its connection's present URL and key. Raises InputError if it has none."""
    try:
        endpoint = connections.load_endpoint(session, session.get(ProviderConnection, judge.connection_id))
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


def load_saved_replies(connection: Connection, judge: CallTarget, lane_id: int, place: StepPlace) -> dict[str, str]:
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


def make_ask(judge: CallTarget, replies: Replies, submission: Submission) -> Callable[[Question], str]:
    """Return the `ask` function for a grader. It makes no call: it looks the reply up, or raises ReplyNeeded.

    Each question goes with the documents that the submission's prompt refers to.
    """
    attached, scans = (submission.attachments, submission.scans) if isinstance(submission, CaseSubmission) else ((), ())

    def ask(question: Question) -> str:
        if scans:
            raise GraderError(
                coded("judge_cannot_read_scan", "The judge receives only text, and the document is a scan.")
            )
        request = Request(
            judge.model,
            question.prompt,
            question.system,
            json_schema=question.json_schema,
            attachments=attached or None,
            **attachments.request_fields(judge.parameters),
        )
        reply = replies.get(request.digest())
        if reply is None:
            raise ReplyNeeded(request)
        if isinstance(reply, Failure):
            raise GraderError(describe_no_reply(reply))
        return reply

    return ask


def describe_no_reply(failure: Failure) -> Message:
    """Return the message that says why a judge gave no reply."""
    detail = causes.quote_detail(failure.error_kind, failure.detail) or failure.detail
    cause = join_sentences([causes.SENTENCES[failure.error_kind], detail])
    return coded("judge_gave_no_reply", "The judge gave no reply. %(cause)s", cause=cause)


def judged_positions(job: Job) -> list[int]:
    """Return the positions of the job's steps whose graders ask a model."""
    return [step.position for step in job.version.steps if job.graders[step.key].judge]


class GraderIdentity(NamedTuple):
    """The parts of a frozen grader that bear on its grades. A judge's price or display name does not."""

    name: str
    version: str
    options: GraderOptions
    judge_parameters: RequestParameters


def grader_identity(grader: FrozenGrader) -> GraderIdentity:
    """Return a value that is equal for two graders that grade alike."""
    judge = grader.judge
    if judge is None:
        return GraderIdentity(grader.name, grader.version, grader.options, {})
    options = grader.options | {"model": f"{judge.model} ({judge.provider})"}
    if judge.base_url:
        options["address"] = judge.base_url
    return GraderIdentity(grader.name, grader.version, options, judge.parameters)


def find_self_judged_lanes(graders: Sequence[FrozenGrader], lanes: Sequence[Lane]) -> list[str]:
    """Return the names of the lanes with a step that is judged by the model that answers it.

    `graders` is in the order of the steps.
    """
    return [lane_names.display_name(lane.name) for lane in lanes if _judges_itself(lane, graders)]


def _judges_itself(lane: Lane, graders: Sequence[FrozenGrader]) -> bool:
    for grader, step in zip(graders, lane.steps, strict=True):
        if grader.judge and _is_same_model(grader.judge.model, step.model):
            return True
    return False


def _is_same_model(first: str, second: str) -> bool:
    # A gateway puts the maker's name first, as in "openai/gpt-4o".
    first = first.rpartition("/")[2]
    second = second.rpartition("/")[2]
    return is_release_of(first, second) or is_release_of(second, first)


def describe_self_judging(names: Sequence[str]) -> Iterator[str]:
    """Yield a warning for each lane that `find_self_judged_lanes` has named."""
    for name in names:
        yield _(
            "%(name)s is the judge, so it grades its own answers. Models tend to prefer their own answers.", name=name
        )
