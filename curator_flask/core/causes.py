"""Why a step or a lane ended badly. The cause is stored as a code, and put into words in the reader's language."""

from enum import StrEnum

from curator_flask.core.language import _
from curator_flask.providers.contract import Trouble


class Cause(StrEnum):
    """The causes that are not a provider's `Trouble`."""

    MISSING_INPUT = "missing_input"
    CANNOT_START = "cannot_start"
    LONG_WAIT = "long_wait"
    CRASHED = "crashed"
    STOPPED = "stopped"
    SPENDING_CAP = "spending_cap"


def describe(cause: str, detail: str | None) -> str:
    sentences: dict[str, str] = {
        Trouble.BAD_KEY: _("The provider rejected the key."),
        Trouble.NO_CREDIT: _("The account has no credit, or has reached its limit."),
        Trouble.UNKNOWN_MODEL: _("The provider knows no such model at this address."),
        Trouble.REDIRECTED: _("Keys are not sent on, so enter the address that this one redirects to."),
        Trouble.UNTRUSTED: _("The server's certificate is not trusted, so a private CA may need adding in Settings."),
        Trouble.PROXY_REFUSED: _("The proxy turned the call down."),
        Trouble.RATE_LIMITED: _("The provider's rate limit was reached."),
        Trouble.OVERLOADED: _("The provider was overloaded or had a fault."),
        Trouble.UNREACHABLE: _("The provider could not be reached."),
        Trouble.DISCONNECTED: _("The connection broke before the reply was complete."),
        Trouble.TIMED_OUT: _("The call ran out of time."),
        Trouble.UNREADABLE: _("The provider's reply could not be read."),
        Trouble.TOO_LARGE: _("The provider's reply was too large."),
        Trouble.UNFINISHED: _("The model did not finish its answer."),
        Trouble.REJECTED: _("The provider turned the request down."),
        Cause.MISSING_INPUT: _("The case lacks a required input."),
        Cause.CANNOT_START: _("The model could not be started."),
        Cause.LONG_WAIT: _("The provider asked for a wait too long to sit out, so retry later."),
        Cause.CRASHED: _("Its process died three times without progress."),
        Cause.STOPPED: _("It was stopped."),
        Cause.SPENDING_CAP: _("The job reached its spending cap."),
    }
    sentence = sentences[cause]
    return f"{sentence.removesuffix('.')} ({detail.removesuffix('.')})." if detail else sentence
