"""Gathers a job's summary. It has only texts and numbers, so a template can reach nothing else of the job."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from curator_flask.db.tables import Job
from curator_flask.db.tables.base import utc_now
from curator_flask.i18n import figures
from curator_flask.reports import decision, summaries, verdict
from curator_flask.reports.decision import Decision
from curator_flask.results import job_result
from curator_flask.sharing import baseline, candidates, cautions, charts
from curator_flask.sharing.baseline import Change
from curator_flask.sharing.candidates import Candidate
from curator_flask.sharing.charts import Charts


@dataclass(frozen=True, kw_only=True)
class Summary:
    """All that the summary shows, in the reader's language."""

    job_id: int
    name: str
    size: str
    started_at: str
    read_at: str
    warnings: list[str]  # The cautions that must be read before any figure.
    decision: Decision
    change: Change | None
    is_ranked: bool
    ranking: list[Candidate]
    ranking_notes: list[str]
    rule: list[str]
    charts: Charts
    cautions: list[str]


def load_summary(session: Session, job: Job) -> Summary:
    """Summarise a job's result as it stands."""
    result = job_result.load_result(session, job)
    change = baseline.load_change(session, job, result)
    return Summary(
        job_id=result.id,
        name=result.name,
        size=summaries.describe_size(result),
        started_at=figures.moment(result.created_at),
        read_at=figures.moment(utc_now()),
        warnings=[*cautions.list_warnings(result), *(change.warnings if change else [])],
        decision=decision.write_decision(result, verdict.write_verdict(result)),
        change=change,
        is_ranked=not result.has_only_answers,
        ranking=candidates.describe_candidates(result),
        ranking_notes=list(candidates.explain_ranking(result)),
        rule=candidates.describe_rule(result),
        charts=charts.build_charts(result),
        cautions=list(cautions.list_cautions(result)),
    )
