"""Emails the people who asked for it when a job of theirs ends. An email names the job, and nothing that is in it."""

from sqlalchemy import Engine, exists, select
from sqlalchemy.orm import Session

from curator_flask.db import database
from curator_flask.db.tables import Job, JobSubscription, Lane, User
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _, ngettext, reader, reading_in
from curator_flask.jobs import job_states
from curator_flask.lanes import due_work
from curator_flask.notifications import mail_server, outbox, site
from curator_flask.notifications.notices import Notice
from curator_flask.scoring.states import ACTIVE, CUT_SHORT, JobState, LaneState, job_state


def subscribe(session: Session, job_id: int, user_id: int) -> None:
    """Note that this person has just set a job running, if they want to be told of its next ending."""
    if not _wants_email(session, session.get_one(User, user_id)):
        return
    if session.scalar(select(exists().where(Lane.job_id == job_id, Lane.state.in_(ACTIVE)))):
        session.merge(JobSubscription(job_id=job_id, user_id=user_id, language=reader.get().language))


def queue_for_ended_jobs(engine: Engine) -> None:
    """Queue an email for each subscription whose job has ended.

    The subscription is deleted in the same transaction, so of two senders only one finds it.
    """
    ended = select(JobSubscription).where(due_work.SUBSCRIBED_JOB_HAS_ENDED)
    with database.reading(engine) as session:
        if not session.scalar(select(ended.exists())):
            return
    with database.writing(engine) as session:
        for subscription in session.scalars(ended).all():
            user = session.get_one(User, subscription.user_id)
            if _wants_email(session, user):
                with reading_in(user.language or subscription.language):
                    notice = _write_notice(session, session.get_one(Job, subscription.job_id))
                outbox.queue_email(session, user.email, notice)
            session.delete(subscription)


def _wants_email(session: Session, user: User) -> bool:
    return user.is_active and user.wants_job_emails and mail_server.load(session) is not None


def _write_notice(session: Session, job: Job) -> Notice:
    lane_states = [lane.state for lane in job.lanes]
    state = job_state(lane_states, job_states.review_is_open(session, job))
    label = _("Job %(id)s, %(name)s,", id=job.id, name=quote_names([job.name]))
    if state == JobState.PAUSED:
        subject = _("%(job)s has reached its spending cap", job=label)
        advice = _("It is paused until someone raises the cap.")
        page = "/live"
    elif state == JobState.AWAITING_REVIEW:
        subject = _("%(job)s awaits review", job=label)
        advice = _("Its answers are ready for review.")
        page = "/review"
    elif LaneState.COMPLETED in lane_states:
        subject = _("%(job)s has completed", job=label)
        advice = _("Its result is ready.")
        page = ""
    else:
        subject = _("%(job)s has failed", job=label)
        advice = _("Its page says why.")
        page = "/live"
    sentences = [f"{subject}.", advice]
    if cut_short := sum(1 for lane_state in lane_states if lane_state in CUT_SHORT):
        sentences.append(ngettext("%(num)s model did not finish.", "%(num)s models did not finish.", cut_short))
    url = site.link(session, f"/jobs/{job.id}{page}")
    return Notice("job.ended", subject, " ".join(sentences), url, _("Open the job"))
