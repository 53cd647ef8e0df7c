"""Keeps the jobs that an API token starts in one calendar month within its budget.

The budget is kept through each job's spending cap. A job that has not ended counts with its whole cap, since it may
yet spend that, so jobs that run side by side cannot pass the budget together.
"""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.db.tables import ApiStart, ApiToken, Job
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.i18n import figures
from curator_flask.jobs import controls
from curator_flask.providers.prices import to_usd
from curator_flask.scoring.states import UNENDED


class BudgetError(InputError):
    """A token's budget does not allow what was asked."""


def count_used_nano(session: Session, token: ApiToken, without_job_id: int | None = None) -> int:
    """Return how much of this month's budget the token's jobs have spent, or may yet spend."""
    starts = _list_starts(session, token)
    return sum(_count_job_nano(session, start) for job_id, start in starts.items() if job_id != without_job_id)


def limit_job(session: Session, token: ApiToken, job: Job) -> list[str]:
    """Lower a job's spending cap to what is left of the token's budget. Return a warning if that changed it."""
    if token.monthly_budget_nano is None:
        return []
    if job.id not in _list_starts(session, token):
        raise BudgetError("A token with a budget can continue only the jobs that it started this month.")
    left_nano = token.monthly_budget_nano - count_used_nano(session, token, without_job_id=job.id)
    if left_nano <= _sum_spent_nano(job):
        budget = figures.dollars(to_usd(token.monthly_budget_nano))
        others = session.scalars(select(Job).where(Job.id.in_(_list_starts(session, token)), Job.id != job.id))
        if holders := [str(other.id) for other in others if _may_spend_more(other)]:
            raise BudgetError(
                f"What is left of the token's monthly budget of {budget} is set aside for its unfinished jobs: "
                f"{', '.join(holders)}. Each one reserves its whole spending cap. To run several at once, give each a "
                '"max_cost_usd".'
            )
        raise BudgetError(f"The token's monthly budget of {budget} is spent.")
    if job.max_cost_nano is not None and job.max_cost_nano <= left_nano:
        return []
    controls.set_cap(session, job, left_nano)
    return [f"The job's spending cap is {figures.dollars(to_usd(left_nano))}, which is all that its token has left."]


def _list_starts(session: Session, token: ApiToken) -> dict[int, ApiStart]:
    """Return a start of each job that the token has started this month, by job id."""
    starts = select(ApiStart).where(ApiStart.token_id == token.id, ApiStart.created_at >= _start_of_month())
    return {start.job_id: start for start in session.scalars(starts)}


def _start_of_month() -> datetime:
    return utc_now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def _count_job_nano(session: Session, start: ApiStart) -> int:
    job = session.get(Job, start.job_id)
    if job is None:
        return start.spent_nano or 0
    return max(_sum_spent_nano(job), (job.max_cost_nano or 0) if _may_spend_more(job) else 0)


def _may_spend_more(job: Job) -> bool:
    return any(lane.state in UNENDED for lane in job.lanes)


def _sum_spent_nano(job: Job) -> int:
    return sum(lane.spent_nano for lane in job.lanes)
