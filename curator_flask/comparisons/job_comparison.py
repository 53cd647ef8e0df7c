"""Gathers all that a command says about two jobs, and writes it in its public JSON format."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy.orm import Session

from curator_flask.comparisons import case_pairing, introduction, regressions
from curator_flask.comparisons.case_changes import BROKEN, FIXED
from curator_flask.comparisons.compare import LanePair, check_comparable, compare_jobs, pair_lanes
from curator_flask.comparisons.differences import JobDifference, find_differences
from curator_flask.db.chunks import chunks
from curator_flask.db.tables import Job
from curator_flask.errors import InputError
from curator_flask.jobs import job_cases
from curator_flask.jobs.lookup import find_lane
from curator_flask.reports import result_json


class ChangedCases(NamedTuple):
    """The labels of the cases that changed for one pair of models. Its field names are part of the output."""

    fixed: list[str]
    broken: list[str]
    mixed: list[str]


class ComparedModel(NamedTuple):
    """One model of each job, with the cases that moved, and each reason why the later one counts as worse."""

    pair: LanePair
    cases: ChangedCases
    regressions: list[str]


@dataclass(frozen=True)
class JobComparison:
    earlier_id: int
    later_id: int
    summary: str
    differences: list[JobDifference]
    models: list[ComparedModel]
    # The names of the later job's models that were paired with none.
    unmatched: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "earlier": self.earlier_id,
            "later": self.later_id,
            "summary": self.summary,
            "differences": [difference._asdict() for difference in self.differences],
            "models": list(map(_model_to_json, self.models)),
            "unmatched": self.unmatched,
        }


def load(
    session: Session, earlier: Job, later: Job, model_name: str | None = None, against: str | None = None
) -> JobComparison:
    """Compare two jobs of a batch: each model that both have, or else one, which may have had another name."""
    if against and not model_name:
        raise InputError("--against goes with --model.")
    check_comparable(session, earlier, later)
    if model_name:
        lanes = [(find_lane(earlier, against or model_name), find_lane(later, model_name))]
    else:
        lanes = pair_lanes(earlier, later)
    paired = [later_lane for _earlier_lane, later_lane in lanes]
    pairing = case_pairing.pair_cases(session, earlier, later)
    pairs = compare_jobs(session, earlier, later, lanes, pairing)
    differences = find_differences(session, earlier, later, lanes, pairing)
    return JobComparison(
        earlier_id=earlier.id,
        later_id=later.id,
        summary=introduction.write(session, earlier, later, pairs, differences),
        differences=differences,
        models=[
            ComparedModel(
                pair, _load_changed_cases(session, later, pair), regressions.find(session, earlier, later, pair)
            )
            for pair in pairs
        ],
        unmatched=[] if model_name else [lane.name for lane in later.lanes if lane not in paired],
    )


def _load_changed_cases(session: Session, later: Job, pair: LanePair) -> ChangedCases:
    labels: dict[int, str] = {}
    later_positions = [change.positions.later for change in pair.changes]
    for chunk in chunks(later_positions):
        labels |= job_cases.load_labels(session, later, chunk)

    def list_labels(direction: int) -> list[str]:
        return [labels[change.positions.later] for change in pair.list_changes(direction)]

    return ChangedCases(fixed=list_labels(FIXED), broken=list_labels(BROKEN), mixed=list_labels(0))


def _model_to_json(model: ComparedModel) -> dict[str, object]:
    pair = model.pair
    return {
        "earlier": pair.earlier.name,
        "later": pair.later.name,
        "conclusion": pair.conclusion,
        "regressions": model.regressions,
        "before": pair.same_work.before._asdict(),
        "after": pair.same_work.after._asdict(),
        "gate_violations": pair.violations,
        "ungraded": pair.ungraded,
        "unpaired": pair.unpaired,
        "missing": pair.missing,
        "test": (result_json.comparison_to_json(pair.test) | {"clear": pair.is_clear}) if pair.test else None,
        "worst_case": {
            "before": pair.worst_case.before._asdict(),
            "after": pair.worst_case.after._asdict(),
            "test": result_json.comparison_to_json(pair.worst_case_test) if pair.worst_case_test else None,
        },
        **model.cases._asdict(),
    }
