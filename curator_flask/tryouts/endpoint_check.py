"""Tests an endpoint for Settings while an admin waits, and lists the fields of its reply to choose from."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from sqlalchemy import Engine

from curator_flask.config import settings
from curator_flask.connections import causes
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db.records.conversations import USER, Conversation
from curator_flask.errors import FieldError
from curator_flask.grading.judges import CallTarget
from curator_flask.i18n.translate import translate_message
from curator_flask.interpreters import endpoint_bodies
from curator_flask.providers.endpoints import replies
from curator_flask.providers.endpoints.setups import find_setup
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.text import one_line
from curator_flask.providers.types import ChatMessage, Endpoint, EndpointSetup, ErrorKind, Failure, Request
from curator_flask.tryouts import try_ledger
from graders.support.json import json_paths, strict_json
from graders.support.json.json_paths import JsonPath
from graders.support.json.strict_json import Json

MAX_FIELDS = 60
MAX_LIST_ITEMS = 3
MAX_PATH_LENGTH = 200
EXCERPT_CHARACTERS = 120
# The form field that each error kind is shown beside. Any other kind is put down to the URL.
FIELD_AT_FAULT = {ErrorKind.ENDPOINT_BAD_KEY: "key", ErrorKind.ENDPOINT_REJECTED: "body"}


class ReplyField(NamedTuple):
    """A value in a reply, which could be the answer."""

    path: str
    excerpt: str


@dataclass(frozen=True)
class SampleReply:
    """What an endpoint replied to a sample, and what the setup's paths find in that."""

    text: str
    duration_s: float
    fields: list[ReplyField]
    cost_usd: Decimal | None
    tool_names: list[str]
    misfit: str | None  # Why a job could not read this reply.


def send_sample(
    engine: Engine, endpoint: Endpoint, chosen: ModelSettings, model_id: int | None, sample: str
) -> SampleReply:
    """Send the body with the sample for each placeholder. Raises FieldError, with the reason, if that fails."""
    setup = find_setup(chosen.parameters)
    assert setup, "The settings are an endpoint's."
    target = CallTarget(
        endpoint=endpoint,
        model=chosen.model,
        model_id=model_id,
        parameters=chosen.parameters,
        price=Price(Rates.from_json(chosen.rates)) if chosen.rates else None,
        timeout_s=min(chosen.timeout_s, settings().max_test_s),
        max_attempts=1,
        concurrency=1,
    )
    for_whole_reply = setup._replace(body=_fill_with_sample(setup, sample), answer=None, tool_calls=None)
    call = try_ledger.send(engine, target, Request(chosen.model, sample, endpoint_setup=for_whole_reply))
    if isinstance(call.reply, Failure):
        error_kind = call.reply.error_kind
        field_name = "key" if call.reply.status == 403 else FIELD_AT_FAULT.get(error_kind, "base_url")
        raise FieldError(field_name, causes.describe(error_kind, call.reply.detail))
    return _describe_reply(call.reply.text, setup, call.duration_s or 0)


def _fill_with_sample(setup: EndpointSetup, sample: str) -> dict[str, Json]:
    values = dict.fromkeys(endpoint_bodies.placed_names(setup.body), sample)
    values[endpoint_bodies.SYSTEM] = ""
    if isinstance(sample, Conversation):
        values[endpoint_bodies.PROMPT] = sample.messages[-1]["content"]
    else:
        values[endpoint_bodies.MESSAGES] = Conversation.from_json([ChatMessage(role=USER, content=sample)])
    body: dict[str, Json] = endpoint_bodies.fill(setup.body, values)
    return body


def _describe_reply(text: str, setup: EndpointSetup, duration_s: float) -> SampleReply:
    tool_names = []
    misfit = None
    try:
        tool_names = [use.name for use in replies.find_tool_uses(text, setup.tool_calls)]
        if setup.answer:
            replies.find_answer(text, setup.answer, has_called_tools=bool(tool_names))
    except replies.MisfitError as problem:
        misfit = translate_message(problem)
    return SampleReply(
        text=text,
        duration_s=duration_s,
        fields=list(islice(_list_fields(replies.parse(text)), MAX_FIELDS)),
        cost_usd=replies.find_cost(text, setup.cost),
        tool_names=tool_names,
        misfit=misfit,
    )


def _list_fields(reply: Json) -> Iterator[ReplyField]:
    """Yield the values in a reply, from the top level down. An object counts too, since an answer may be JSON."""
    waiting: deque[tuple[JsonPath, Json]] = deque([((), reply)])
    while waiting:
        path, value = waiting.popleft()
        written_path = json_paths.format_path(path).removeprefix("$").removeprefix(".")
        if len(written_path) > MAX_PATH_LENGTH or not written_path.isprintable():
            continue
        if path and value is not None:
            yield ReplyField(written_path, one_line(strict_json.as_text(value), EXCERPT_CHARACTERS))
        if isinstance(value, dict):
            waiting.extend(((*path, key), item) for key, item in value.items())
        elif isinstance(value, list):
            waiting.extend(((*path, index), item) for index, item in enumerate(value[:MAX_LIST_ITEMS]))
