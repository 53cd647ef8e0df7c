"""The one way to ask a model. It never raises, and what it returns is safe to store and to show."""

import re
from dataclasses import replace

from curator_flask.providers import chat, demo
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.channel import Channel
from curator_flask.providers.contract import Answer, Endpoint, Failure, Request, Trouble
from curator_flask.providers.text import one_line, storable

PROTOCOLS = {"chat": chat.ask, "demo": demo.ask}
HIDDEN = "[key hidden]"
# Local servers take any word as a key, and hiding a word in answers would change their grades.
MIN_SECRET_LENGTH = 16


def ask(channel: Channel, endpoint: Endpoint, request: Request, timeout_s: float) -> Answer | Failure:
    try:
        outcome = PROTOCOLS[PROVIDERS[endpoint.provider].protocol](channel, endpoint, request, timeout_s)
    except Exception as problem:  # No reply, however malformed, may end a lane.
        outcome = Failure(Trouble.UNREADABLE, f"{type(problem).__name__}: {problem}")
    key = endpoint.key
    if isinstance(outcome, Answer):
        served_model = outcome.served_model and one_line(_clean(outcome.served_model, key), 200)
        return replace(outcome, text=_clean(outcome.text, key), served_model=served_model)
    detail = _clean(outcome.detail, key)
    if key:
        detail = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", HIDDEN, detail)
    return replace(outcome, detail=one_line(detail), text=outcome.text and _clean(outcome.text, key))


def _clean(text: str, key: str | None) -> str:
    return storable(text.replace(key, HIDDEN) if key and len(key) >= MIN_SECRET_LENGTH else text)
