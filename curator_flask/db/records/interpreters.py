"""A version's inputs and a step's tools."""

from dataclasses import dataclass

from curator_flask.db.records.base import Record
from curator_flask.db.records.open_ended import JsonSchema


@dataclass(frozen=True)
class Input(Record):
    """A value that each case supplies. `key` is the name that it was first saved under, by which cases store it."""

    name: str
    required: bool = True
    key: str = ""
    is_document: bool = False  # Each case has a file for it, and not a text.


@dataclass(frozen=True, kw_only=True)
class Tool(Record):
    """A tool that a step offers to the model. Nothing is executed: every call gets the scripted `result`."""

    name: str
    description: str | None
    json_schema: JsonSchema  # Of its arguments.
    result: str  # It may have placeholders, as an instruction does.
