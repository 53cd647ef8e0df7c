"""Keeps an endpoint's setup among its model's parameters, where each lane freezes it."""

from collections.abc import Mapping
from typing import Any

from curator_flask.providers.json_fields import without_unset
from curator_flask.providers.types import EndpointSetup

# The name of that parameter.
ENDPOINT = "endpoint"


def to_parameters(setup: EndpointSetup) -> dict[str, Any]:
    return {ENDPOINT: without_unset(**setup._asdict())}


def find_setup(parameters: Mapping[str, Any]) -> EndpointSetup | None:
    """Return the setup in a model's parameters, or None if the model is not an endpoint."""
    return EndpointSetup(**parameters[ENDPOINT]) if ENDPOINT in parameters else None
