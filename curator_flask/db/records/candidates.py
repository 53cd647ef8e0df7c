"""What sets a lane apart from its job's own steps, and why screening dropped it."""

from dataclasses import dataclass

from curator_flask.db.records.base import Record
from curator_flask.db.records.interpreters import Tool
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.rules import StoredCondition


@dataclass(frozen=True, kw_only=True)
class Wording(Record):
    """All of a step that shapes its request. Each field means what the column of `Step` with its name does."""

    instruction: str
    system: str | None
    placed_only: bool
    parameters: RequestParameters
    tools: list[Tool]
    max_turns: int


@dataclass(frozen=True, kw_only=True)
class Drop(Record):
    """The look at which screening dropped a lane. The last five fields are those of a `scoring.screening.Reason`."""

    cases: int  # How many cases that look compared.
    repeats: int  # The job's repeats at the time. The lane runs no more, even if the job is extended.
    kind: str
    rival_id: int | None
    condition: StoredCondition | None
    figure: float | None
    rival_figure: float | None
