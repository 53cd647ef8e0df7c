"""What a recording keeps about the logs of another tool that it was read from."""

from dataclasses import dataclass
from typing import Any

from curator_flask import messages
from curator_flask.db.records.base import Record


@dataclass(frozen=True, kw_only=True)
class LoggedTask(Record):
    """One model's log of one task: whose verdicts were taken, and the accuracy that the tool itself gave."""

    tool: str
    task: str
    scorer: str
    reported_accuracy: float | None
    # What the log lacks, in the form of `messages.to_json`.
    stored_cautions: list[Any]

    @property
    def cautions(self) -> list[str]:
        return [messages.from_json(caution) for caution in self.stored_cautions]
