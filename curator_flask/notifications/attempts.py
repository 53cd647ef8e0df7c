"""Makes one attempt at a queued message, and records how it ended.

A message is marked as delivered only after it was accepted. If the sender dies in between, it is sent again under the
same id: a receiver may get it twice, and never loses it.
"""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from sqlalchemy import Engine, exists, select
from sqlalchemy.orm import Session

from curator_flask.config import settings
from curator_flask.db import database, log_redaction
from curator_flask.db.retrying import retry_while_unavailable
from curator_flask.db.tables import Delivery, DeliveryState, User
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import InputError
from curator_flask.messages import coded
from curator_flask.notifications import channels, mail, notices, outbox, webhooks
from curator_flask.notifications.notices import SendError

# The waits between attempts that Standard Webhooks suggests. They add up to about three days.
RETRY_WAITS = (
    timedelta(seconds=5),
    timedelta(minutes=5),
    timedelta(minutes=30),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
)


def attempt(engine: Engine, delivery_id: int) -> None:
    """Send a message once, if it is still due."""
    number = retry_while_unavailable(lambda: _claim(engine, delivery_id))
    if number is None:
        return
    try:
        if send := retry_while_unavailable(lambda: _prepare(engine, delivery_id)):
            send()
        error = None
    except SendError as problem:
        error = problem
    except Exception as problem:
        logging.getLogger("runner").error(
            "Message %s crashed\n%s", delivery_id, log_redaction.format_traceback(problem)
        )
        error = SendError(coded("send_crashed", "Sending failed unexpectedly. The server's log has the details."))
    retry_while_unavailable(lambda: _record(engine, delivery_id, number, error))


def _claim(engine: Engine, delivery_id: int) -> int | None:
    """Record that an attempt begins, and return its number. Return None if another process got there first."""
    with database.writing(engine) as session:
        delivery = session.get(Delivery, delivery_id)
        if delivery is None or delivery.next_attempt_at is None or delivery.next_attempt_at > utc_now():
            return None
        delivery.attempts += 1
        delivery.next_attempt_at = utc_now() + timedelta(seconds=notices.SEND_TIMEOUT_S + settings().lease_s)
        return delivery.attempts


def _prepare(engine: Engine, delivery_id: int) -> Callable[[], None] | None:
    """Return the function that sends. It reads nothing more, so no transaction is open while it waits.

    Return None if the message has meanwhile been deleted, or delivered by another process.
    """
    with database.reading(engine) as session:
        delivery = session.get(Delivery, delivery_id)
        if delivery is None or delivery.state == DeliveryState.DELIVERED:
            return None
        if cause := _find_reason_to_withhold(session, delivery):
            raise SendError(cause, is_final=True)
        try:
            notice = outbox.read_notice(delivery)
        except InputError:
            cause = coded("message_unreadable", "The server's secret key has changed since this message was stored.")
            raise SendError(cause, is_final=True) from None
        if delivery.channel and delivery.recipient is None:
            return partial(webhooks.load(session, delivery.channel).send, notice, delivery.message_id)
        return partial(mail.load(session, delivery.recipient or "").send, notice, delivery.message_id)


def _find_reason_to_withhold(session: Session, delivery: Delivery) -> str | None:
    """Return what has changed since a message was queued, if that means that it must not go out."""
    if channel := delivery.channel:
        if channel.is_gone:
            return coded("channel_gone", "The address has asked for no more messages. Enter a new one, or send a test.")
        if delivery.recipient and delivery.recipient not in channel.recipients:
            return coded("recipient_removed", "This address has been taken off the channel.")
        return None
    if session.scalar(select(exists().where(User.email == delivery.recipient, ~User.is_active))):
        return coded("recipient_deactivated", "This person's account has been deactivated.")
    link_works = exists().where(User.link_hash == delivery.link_hash, User.link_expires_at > utc_now())
    if delivery.link_hash and not session.scalar(select(link_works)):
        return coded(
            "link_ended", "The link in this email no longer works: it was used, replaced or cancelled, or has expired."
        )
    return None


def _record(engine: Engine, delivery_id: int, number: int, error: SendError | None) -> None:
    """Record how an attempt ended, and when the next is due."""
    with database.writing(engine) as session:
        delivery = session.get(Delivery, delivery_id)
        if delivery is None or delivery.state == DeliveryState.DELIVERED:
            return
        if error and delivery.attempts != number:
            # This process was taken for dead, and a later attempt now decides what happens.
            return
        delivery.attempted_at = utc_now()
        delivery.problem = str(error) if error else None
        delivery.next_attempt_at = None
        if error is None:
            delivery.state = DeliveryState.DELIVERED
            delivery.encrypted_message = None
        elif error.is_final or number > len(RETRY_WAITS):
            delivery.state = DeliveryState.FAILED
            if delivery.link_hash:  # It holds a link that sets a password. An admin can make another.
                delivery.encrypted_message = None
        else:
            delivery.next_attempt_at = utc_now() + RETRY_WAITS[number - 1]
        # The channel may have been given another URL during the attempt.
        if error and error.gone_url and delivery.channel and channels.has_url(delivery.channel, error.gone_url):
            delivery.channel.is_gone = True
