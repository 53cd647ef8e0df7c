"""The types that the readers share: each `LogFile` goes in, and a `LoggedRun` for each model and task comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from curator_flask.providers.types import Ending, Usage

INSPECT = "Inspect AI"
LM_EVAL = "LM Evaluation Harness"
PROMPTFOO = "promptfoo"


@dataclass(frozen=True)
class LogFile:
    """A file that someone asked to import."""

    # As the user knows it, for messages. It may hold folders, as in "large/results_….json".
    name: str
    size: int
    # Returns a new seekable stream each time, which its caller closes.
    open: Callable[[], BinaryIO]

    @classmethod
    def from_path(cls, name: str, path: Path) -> Self:
        return cls(name, path.stat().st_size, lambda: path.open("rb"))


@dataclass(frozen=True, slots=True)
class LoggedCase:
    """One question of a task."""

    # Unique within its task, and the same for every model. It is one line of at most 200 characters.
    id: str
    # Equal in two logs exactly when they have the same question with the same target.
    fingerprint: str
    # Never blank. A conversation of more than one message is a list of {"role", "content"}.
    input: str | list[dict[str, str]]
    # Any one of these is right. It is empty if the log has none.
    targets: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LoggedAnswer:
    """What a model answered in one trial of a case, and what the tool made of that. Unknown is None, never zero."""

    case_id: str
    trial: int  # From 1.
    # None when the sample failed. Then `error` says why, in one line.
    text: str | None
    error: str | None
    # The tool's verdict, if it has one. Only a full score is right.
    correct: bool | None
    # The tool's explanation, or the answer that it extracted. It may be empty.
    reason: str
    ending: Ending
    # The tested model's tokens, without any judge's.
    usage: Usage | None
    cost_usd: float | None
    time_s: float | None
    served_model: str | None


@dataclass(frozen=True)
class LoggedRun:
    """One model's answers to one task."""

    tool: str  # INSPECT, LM_EVAL or PROMPTFOO.
    task: str
    # The name of its lane. No two runs of a task have the same.
    model: str
    # The scorer, or the metric and filter, whose verdicts were taken.
    scorer: str
    repeats: int
    # The tool's own figure for that scorer, as a fraction.
    reported_accuracy: float | None
    cases: list[LoggedCase]
    # At most one for each case and trial.
    answers: list[LoggedAnswer]
    # What the log lacks, and where it was read differently from its tool. Each is made with `messages.coded`.
    cautions: list[str]
