"""Emails a person the link that sets their password: an invitation, or a reset that an admin made."""

from sqlalchemy.orm import Session

from curator_flask.accounts import users
from curator_flask.db.tables import User
from curator_flask.i18n.translate import _
from curator_flask.notifications import mail_server, outbox, site
from curator_flask.notifications.notices import Notice
from curator_flask.sign_on import setup as sign_on


def queue(session: Session, user: User, path: str, made_by: str) -> bool:
    """Queue an email with the user's present link, in the reader's language. Return False if there is no mail server.

    `path` is the link's, and `made_by` is the admin's address. The email goes out only while that link works.
    """
    if mail_server.load(session) is None:
        return False
    if user.has_joined:
        event = "user.password_reset"
        subject = _("Choose a new password for Curator Benchmarks")
        opening = _("%(admin)s has sent you a link to choose a new password.", admin=made_by)
    else:
        event = "user.invited"
        subject = _("You are invited to Curator Benchmarks")
        opening = _("%(admin)s has invited you to Curator Benchmarks, where your team compares models.", admin=made_by)
    limits = _("The link works once, for %(days)s days.", days=users.LINK_DAYS)
    notice = Notice(event, subject, f"{opening} {limits}", site.link(session, path), _("Choose your password"))
    if not user.has_joined and sign_on.load_enabled(session):
        # A password of their own would get round the company's own checks.
        advice = _("Log in with your company account, which must have this email address.")
        notice = Notice(event, subject, f"{opening} {advice}", site.link(session, "/login"), _("Log in"))
    outbox.queue_email(session, user.email, notice).link_hash = user.link_hash
    return True
