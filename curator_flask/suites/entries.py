"""The kinds of value and of table that a suite file is made of.

A validator's message is the end of a sentence, which `errors.explain` begins with the key and its place.
"""

import json
from collections.abc import Collection
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from curator_flask.config import settings
from curator_flask.connections.model_settings import (
    MAX_OUTPUT_TOKENS,
    MAX_TEMPERATURE,
)
from curator_flask.providers.text import CONTROLS, UNSTORABLE
from graders.support.json import strict_json


class MissingKeyError(ValueError):
    """A table lacks a key that its other keys make necessary."""


def check_text(value: str) -> str:
    if not value.strip():
        raise ValueError("must not be blank")
    if UNSTORABLE.search(value):
        raise ValueError("must not hold a NUL character")
    return value


def _check_name(value: str) -> str:
    if CONTROLS.search(value):
        raise ValueError("must be one line of ordinary text")
    return check_text(value).strip()


def _check_plain_json(value: dict[str, Any]) -> dict[str, Any]:
    limit = settings().max_json_depth
    too_deep = f"must be nested at most {limit} levels deep"
    try:
        json_text = json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must hold only what JSON can: no dates, inf or nan") from None
    except RecursionError:
        raise ValueError(too_deep) from None
    try:
        strict_json.parse(json_text, limit)
    except ValueError:
        raise ValueError(too_deep) from None
    return value


def require_one_of(choices: Collection[str]) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"must be one of {', '.join(map(json.dumps, choices))}")
        return value

    return AfterValidator(check)


def require_at_most(setting: str) -> AfterValidator:
    """Return a validator whose limit is the named setting, read each time that a suite is checked."""

    def check(value: float) -> float:
        limit = getattr(settings(), setting)
        if value > limit:
            raise ValueError(f"must be at most {limit} (the setting CURATOR_{setting.upper()})")
        return value

    return AfterValidator(check)


Text = Annotated[str, AfterValidator(check_text)]
Name = Annotated[str, Field(max_length=200), AfterValidator(_check_name)]
Table = Annotated[dict[str, Any], AfterValidator(_check_plain_json)]


class Entry(BaseModel):
    """A table of a suite file. Unknown keys are refused, and no value is converted from another type."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False, defer_build=True)


class Parameters(Entry):
    """The request parameters that a step, a model or both can set. Where both set one, the model's wins."""

    max_output_tokens: Annotated[int, Field(ge=1, le=MAX_OUTPUT_TOKENS)] | None = None
    temperature: Annotated[float, Field(ge=0, le=MAX_TEMPERATURE)] | None = None
    reasoning_effort: Annotated[Name, AfterValidator(str.lower)] | None = None

    def parameters(self) -> dict[str, Any]:
        """Return those that are set, with the further ones that only a step or only a model has."""
        names = {*Parameters.model_fields, "json_schema", "extra_body", "send_documents"}
        return self.model_dump(include=names, exclude_none=True)
