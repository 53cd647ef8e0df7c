"""Finds why a step's prompt must not be sent. An answer to part of a case would say nothing about the model."""

from typing import NamedTuple

from curator_flask.connections.causes import Cause
from curator_flask.db.records.conversations import Conversation
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.documents.formats import Document
from curator_flask.documents.store import LoadedInputs
from curator_flask.interpreters import endpoint_bodies, prompts
from curator_flask.names import fold
from curator_flask.providers.endpoints.setups import find_setup


class Obstacle(NamedTuple):
    """The error with which a step ends, without a call."""

    cause: Cause
    detail: str = ""


def could_meet_one(inputs: LoadedInputs) -> bool:
    """Return whether a case could have an obstacle. For most, this saves building the prompt an extra time."""
    return any(isinstance(value, Conversation) or _is_scan(value) for value in inputs.values())


def find(prompt: prompts.Prompt, parameters: RequestParameters) -> Obstacle | None:
    """Return the obstacle to sending a prompt to the model with these parameters, if there is one."""
    if setup := find_setup(parameters):
        scans = _list_placed_scans(prompt, endpoint_bodies.placed_names(setup.body))
        return Obstacle(Cause.SCAN, ", ".join(scans)) if scans else None
    if prompt.scans:
        return Obstacle(Cause.SCAN, ", ".join(prompt.scans))
    return Obstacle(Cause.NOTHING_ASKED) if prompt.asks_nothing else None


def _list_placed_scans(prompt: prompts.Prompt, placed_names: set[str]) -> list[str]:
    """Return the scans that an endpoint's body would hold, by their own placeholders or as part of the prompt."""
    scans = [name for name, value in prompt.values.items() if fold(name) in placed_names and _is_scan(value)]
    if placed_names.intersection(endpoint_bodies.OWN_NAMES):
        scans += prompt.scans
    return list(dict.fromkeys(scans))


def _is_scan(value: str | Document) -> bool:
    return isinstance(value, Document) and value.is_scan
