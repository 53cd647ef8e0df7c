"""A step's grader: as a batch chooses it, and as a job freezes it along with its judge."""

from dataclasses import dataclass, field
from typing import NotRequired, TypedDict

from curator_flask.db.records.base import Record
from curator_flask.db.records.open_ended import GraderOptions, JsonSchema, RequestParameters
from curator_flask.db.records.prices import FrozenPrice
from graders import registry


class StoredGate(TypedDict):
    """A hard gate as `graders.gates.Gate` takes it: a name, and exactly one of the other keys."""

    name: str
    forbid: NotRequired[str]
    forbid_action: NotRequired[str]
    json_schema: NotRequired[JsonSchema]


@dataclass(frozen=True)
class GraderChoice(Record):
    """A step's grader and hard gates, as a batch stores them. `judge_id` is the model that the grader asks."""

    name: str = registry.DEFAULT
    options: GraderOptions = field(default_factory=dict)
    gates: list[StoredGate] = field(default_factory=list)
    judge_id: int | None = None


@dataclass(frozen=True, kw_only=True)
class FrozenJudge(Record):
    """The model that a job's grader asks, as Settings had it when the job started or was last regraded."""

    name: str  # As results show it.
    connection_id: int
    model: str  # The provider's id for it.
    parameters: RequestParameters
    concurrency: int
    model_id: int  # Its row in Settings, which may since be gone.
    provider: str
    price: FrozenPrice | None
    base_url: str | None = field(default=None, metadata={"key": "address"})
    timeout_s: float
    max_attempts: int


@dataclass(frozen=True, kw_only=True)
class FrozenGrader(Record):
    """A step's grader as a job records it: the batch's choice, and what the grader declared about itself."""

    name: str
    options: GraderOptions
    gates: list[StoredGate]
    judge: FrozenJudge | None
    version: str
    needs_reference: bool
    reads_the_case: bool
    # True without any `gates` too, if the grader reports violations of its own.
    has_gates: bool
    # The tool whose logs gave the verdicts. The grader then grades nothing, until a regrade takes this away.
    verdicts_of: str | None = None

    @property
    def choice(self) -> GraderChoice:
        """The choice that it was frozen from."""
        judge_id = self.judge.model_id if self.judge else None
        return GraderChoice(self.name, self.options, self.gates, judge_id)

    @property
    def may_read_tool_calls(self) -> bool:
        """Whether its verdict or its gates can depend on which tools were called."""
        return self.has_gates or self.reads_the_case

    @property
    def is_quick(self) -> bool:
        """Whether it needs neither the case nor a judge. Even a lane that is pausing makes such grades."""
        return not (self.reads_the_case or self.judge)
