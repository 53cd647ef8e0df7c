"""Sends a notice as a plain-text email."""

import smtplib
import ssl
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage

from sqlalchemy.orm import Session

from curator_flask.connections import network
from curator_flask.db.log_redaction import LINK_OR_QUERY
from curator_flask.db.tables import MailSecurity, MailServer
from curator_flask.errors import InputError
from curator_flask.messages import coded
from curator_flask.notifications import addresses, mail_server, notices
from curator_flask.notifications.notices import TIMED_OUT, Notice, SendError
from curator_flask.providers.text import one_line
from curator_flask.system import encryption, timeouts

SENDER_NAME = "Curator Benchmarks"
FIRST_PERMANENT_SMTP_CODE = 500


@dataclass(frozen=True)
class Mailbox:
    """One recipient, with the mail server's password decrypted, so that sending needs no database."""

    recipient: str
    server: MailServer
    password: str = field(repr=False)
    ca_file: str | None

    def send(self, notice: Notice, message_id: str) -> None:
        """Hand the notice to the mail server once. Raise SendError unless it is accepted."""
        sender = addresses.to_ascii(self.server.sender)
        recipient = addresses.to_ascii(self.recipient)
        if not sender or not recipient:
            cause = coded("bad_mailbox", "The sender's or the recipient's address cannot be used in an email.")
            raise SendError(cause, is_final=True)
        email = _compose(notice, message_id, sender, recipient)
        try:
            timeouts.run_with_timeout(lambda: self._transmit(email, sender, recipient), notices.SEND_TIMEOUT_S)
        except TimeoutError:
            raise SendError(TIMED_OUT) from None
        except smtplib.SMTPAuthenticationError:
            raise SendError(coded("smtp_login", "The mail server rejected the user name or the password.")) from None
        except smtplib.SMTPRecipientsRefused as refusal:
            [(code, reply)] = refusal.recipients.values()
            raise SendError(_describe_refusal(code, reply), is_final=code >= FIRST_PERMANENT_SMTP_CODE) from None
        except smtplib.SMTPResponseException as refusal:  # An admin may mend the settings before the next attempt.
            raise SendError(_describe_refusal(refusal.smtp_code, refusal.smtp_error)) from None
        except ssl.SSLCertVerificationError as problem:
            raise SendError(notices.describe_untrusted(problem.verify_message)) from None
        except ssl.SSLError:
            raise SendError(
                coded("smtp_no_tls", "No encrypted connection could be made. Check the port and the encryption.")
            ) from None
        except OSError as problem:
            detail = one_line(problem.strerror or str(problem)).rstrip(".")
            raise SendError(
                coded("smtp_failed", "The mail server could not be used. Technical detail: “%(cause)s”", cause=detail)
            ) from None

    def _transmit(self, email: EmailMessage, sender: str, recipient: str) -> None:
        server = self.server
        host = server.host.strip("[]")  # An IPv6 address is typed in brackets.
        tls = ssl.create_default_context(cafile=self.ca_file)
        connection: smtplib.SMTP
        if server.security == MailSecurity.TLS:
            connection = smtplib.SMTP_SSL(host, server.port, timeout=notices.SEND_TIMEOUT_S, context=tls)
        else:
            connection = smtplib.SMTP(host, server.port, timeout=notices.SEND_TIMEOUT_S)
        with closing(connection):
            if server.security == MailSecurity.STARTTLS:
                connection.starttls(context=tls)
            if server.username:
                connection.login(server.username, self.password)
            connection.send_message(email, sender, [recipient])
            with suppress(OSError):  # The message has been accepted, however the server says goodbye.
                connection.quit()


def load(session: Session, recipient: str) -> Mailbox:
    """Return what is needed to write to this address. Raise SendError if that cannot be read."""
    server = mail_server.load(session)
    if server is None:
        raise SendError(coded("no_mail_server", "No mail server is set up."))
    try:
        password = encryption.decrypt(server.encrypted_password) if server.encrypted_password else ""
    except InputError:
        raise SendError(
            coded("smtp_unreadable", "The server's secret key has changed, so the SMTP password must be given again.")
        ) from None
    try:
        return Mailbox(recipient, server, password, network.write_ca_file(network.load(session)))
    except InputError as problem:
        raise SendError(notices.describe_bad_network(problem)) from None


def _compose(notice: Notice, message_id: str, sender: str, recipient: str) -> EmailMessage:
    email = EmailMessage(policy.SMTP.clone(cte_type="7bit"))  # Not every server takes 8-bit text.
    email["From"] = Address(SENDER_NAME, addr_spec=sender)
    email["To"] = Address(addr_spec=recipient)
    # "=?" starts an encoded word, which would be decoded, and could hide a line break.
    email["Subject"] = one_line(notice.subject).replace("=?", "= ?")
    email["Date"] = datetime.fromisoformat(notice.timestamp)
    email["Message-ID"] = f"<{message_id}@{sender.rpartition('@')[2]}>"
    email["Auto-Submitted"] = "auto-generated"
    email.set_content(f"{notice.text}\n\n{notice.link_label}:\n{notice.url}\n")
    return email


def _describe_refusal(code: int, reply: bytes | str) -> str:
    text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
    text = LINK_OR_QUERY.sub(r"\1-", text)  # A spam filter may quote an invitation's link.
    return coded("smtp_refused", "The mail server answered: %(reply)s", reply=one_line(f"{code} {text}", limit=200))
