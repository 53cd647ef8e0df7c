"""Turns a case's conversation into the turns of a request, or into a text where it cannot go as turns."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from curator_flask.db.records.conversations import SYSTEM, USER, Conversation
from curator_flask.providers.types import ChatMessage


class Turns(NamedTuple):
    """A conversation, in the parts that go to different places in a request."""

    system: str = ""
    history: tuple[ChatMessage, ...] = ()
    # The user's last message, which goes in the prompt. It is blank if the assistant spoke last.
    question: str = ""


def split(conversation: Conversation) -> Turns:
    """Divide a conversation in a way that every provider takes, so that all models are asked the same.

    Some have no system message after the first, and some want the user and the assistant to alternate.
    """
    system = _join(message for message in conversation.messages if message["role"] == SYSTEM)
    spoken = [message for message in conversation.messages if message["role"] != SYSTEM]
    runs = groupby(spoken, key=lambda message: message["role"])
    history = [ChatMessage(role=role, content=_join(run)) for role, run in runs]
    question = history.pop()["content"] if history[-1]["role"] == USER else ""
    return Turns(system, tuple(history), question)


def write_transcript(messages: Iterable[ChatMessage]) -> str:
    """Return messages as one text for a model, with a paragraph such as "User: Hello" for each."""
    return "\n\n".join(f"{message['role'].capitalize()}: {message['content']}" for message in messages)


def _join(messages: Iterable[ChatMessage]) -> str:
    return "\n\n".join(message["content"] for message in messages)
