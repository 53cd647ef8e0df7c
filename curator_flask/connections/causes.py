"""Says why a step or a lane ended badly. A cause is stored as a code, and put into words in the reader's language."""

from enum import StrEnum

from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import Message, coded
from curator_flask.providers.types import ErrorKind


class Cause(StrEnum):
    """The causes that are not a provider's `ErrorKind`."""

    MISSING_INPUT = "missing_input"
    SCAN = "scan"
    NOTHING_ASKED = "nothing_asked"
    NOT_RECORDED = "not_recorded"
    RECORDED_FOR_OTHER_INPUTS = "other_inputs"
    CALLS_NOT_RECORDED = "calls_not_recorded"
    RECORDED_ERROR = "recorded_error"
    CANNOT_START = "cannot_start"
    LONG_WAIT = "long_wait"
    CRASHED = "crashed"
    STOPPED = "stopped"
    SPENDING_CAP = "spending_cap"
    NO_VERDICT = "no_verdict"
    MODEL_MOVED = "model_moved"
    JUDGE_MOVED = "judge_moved"
    AWAITING_JUDGE = "awaiting_judge"
    AWAITING_OTHERS = "awaiting_others"


# Put before a cause when it was the lane's judge, and not its model, that failed.
JUDGE_PREFIX = "judge:"


SENTENCES: dict[str, str] = {
    ErrorKind.BAD_KEY: coded("bad_key", "The provider rejected the key."),
    ErrorKind.NO_CREDIT: coded("no_credit", "The account has no credit, or has reached its limit."),
    ErrorKind.UNKNOWN_MODEL: coded("unknown_model", "The provider has no such model at this address."),
    ErrorKind.ACCOUNT_BLOCKED: coded(
        "account_blocked", "The provider has blocked this account, or does not serve its region."
    ),
    ErrorKind.UNSUPPORTED: coded(
        "unsupported", "No server that offers this model accepts all of its parameters. Remove some of them."
    ),
    ErrorKind.PROMPT_CUT: coded(
        "prompt_cut",
        "The model's server seems to have read only part of the prompt. Increase the context length on that server.",
    ),
    ErrorKind.REDIRECTED: coded(
        "redirected", "This address redirects to another. Enter the final address, as we never forward your key."
    ),
    ErrorKind.UNTRUSTED: coded(
        "untrusted",
        "The server's certificate is not trusted. If your company issues its own certificates, an admin can "
        "add them in Settings, under Network.",
    ),
    ErrorKind.PROXY_REFUSED: coded("proxy_refused", "The proxy refused the call."),
    ErrorKind.RATE_LIMITED: coded("rate_limited", "The provider's rate limit was reached."),
    ErrorKind.OVERLOADED: coded("overloaded", "The provider was overloaded or had an internal error."),
    ErrorKind.UNREACHABLE: coded("unreachable", "The provider could not be reached."),
    ErrorKind.DISCONNECTED: coded("disconnected", "The connection broke before the reply was complete."),
    ErrorKind.TIMED_OUT: coded("timed_out", "The reply did not arrive within the time limit."),
    ErrorKind.UNREADABLE: coded("unreadable", "The provider's reply could not be read."),
    ErrorKind.TOO_LARGE: coded("too_large", "The provider's reply was too large."),
    ErrorKind.UNFINISHED: coded("unfinished", "The model did not finish its answer."),
    ErrorKind.REJECTED: coded("rejected", "The provider refused the request."),
    ErrorKind.ENDPOINT_BAD_KEY: coded("endpoint_bad_key", "The endpoint rejected the key, or needs one."),
    ErrorKind.ENDPOINT_TAKES_NO_POST: coded(
        "endpoint_takes_no_post", "The endpoint does not accept POST requests at this address."
    ),
    ErrorKind.ENDPOINT_NOT_FOUND: coded(
        "endpoint_not_found", 'The endpoint replied "not found". If this happens to every call, check its address.'
    ),
    ErrorKind.ENDPOINT_REJECTED: coded("endpoint_rejected", "The endpoint refused the request."),
    ErrorKind.ENDPOINT_FAULT: coded("endpoint_fault", "The endpoint was busy or had an internal error."),
    ErrorKind.ENDPOINT_UNREADABLE: coded(
        "endpoint_unreadable", "We found no answer in the endpoint's reply. The whole reply is saved with the call."
    ),
    Cause.NOTHING_ASKED: coded(
        "nothing_asked",
        "The conversation ends with the assistant's message, and the instruction asks nothing after it.",
    ),
    Cause.MISSING_INPUT: coded("missing_input", "A required input of this case is empty."),
    ErrorKind.UNSENDABLE: coded(
        "unsendable", "The document was not sent, because its pages could not be turned into pictures."
    ),
    ErrorKind.PDF_DROPPED: coded(
        "pdf_dropped", "The model's server does not read PDFs. Send it documents as pages or as text."
    ),
    Cause.SCAN: coded("scan", "The document is a scan, so it cannot be sent as text."),
    Cause.NOT_RECORDED: coded("not_recorded", "No answer to this step was recorded."),
    Cause.RECORDED_FOR_OTHER_INPUTS: coded(
        "recorded_for_other_inputs", "The case's inputs have changed since its answer was recorded."
    ),
    Cause.CALLS_NOT_RECORDED: coded(
        "calls_not_recorded", 'The step has tools, and its answer was recorded without "tool_calls".'
    ),
    Cause.RECORDED_ERROR: coded("recorded_error", "The call failed when the answers were recorded."),
    Cause.CANNOT_START: coded("cannot_start", "The model could not be started."),
    Cause.LONG_WAIT: coded("long_wait", "The provider asked us to wait longer than we can. Press Retry later."),
    Cause.CRASHED: coded(
        "crashed",
        "The process that runs this model crashed three times without progress. Press Retry. If it happens again, "
        "tell an admin.",
    ),
    Cause.STOPPED: coded("stopped", "It was stopped."),
    Cause.SPENDING_CAP: coded("spending_cap", "The job reached its spending cap."),
    Cause.NO_VERDICT: coded("no_verdict", "Its replies do not say whether an answer is right or wrong."),
    Cause.MODEL_MOVED: coded(
        "model_moved",
        "The connection's address has changed, and all of a model's answers must come from one server. "
        "Start a new job, or put the earlier address back.",
    ),
    Cause.JUDGE_MOVED: coded(
        "judge_moved",
        "The judge's address has changed, and all of a job's grades must come from one server. Regrade the job, or "
        "put the earlier address back.",
    ),
    Cause.AWAITING_JUDGE: coded(
        "awaiting_judge", "It is waiting for the judge to grade its answers before it continues."
    ),
    Cause.AWAITING_OTHERS: coded("awaiting_others", "It is waiting for the other models to finish the same cases."),
}

# Who writes the detail of each cause. That of any cause not listed here is the provider's message.
HAVE_OWN_DETAILS = {
    ErrorKind.REDIRECTED,
    ErrorKind.UNSENDABLE,
    Cause.MISSING_INPUT,
    Cause.SCAN,
    Cause.CANNOT_START,
    Cause.MODEL_MOVED,
    Cause.JUDGE_MOVED,
}
HAVE_TECHNICAL_DETAILS = {
    ErrorKind.UNTRUSTED,
    ErrorKind.PROXY_REFUSED,
    ErrorKind.UNREACHABLE,
    ErrorKind.DISCONNECTED,
    ErrorKind.UNREADABLE,
    ErrorKind.ENDPOINT_UNREADABLE,
    Cause.RECORDED_ERROR,
}
HAVE_REPLIES_AS_DETAILS = {
    ErrorKind.ENDPOINT_BAD_KEY,
    ErrorKind.ENDPOINT_TAKES_NO_POST,
    ErrorKind.ENDPOINT_NOT_FOUND,
    ErrorKind.ENDPOINT_REJECTED,
    ErrorKind.ENDPOINT_FAULT,
    Cause.NO_VERDICT,
}


def name_fault(cause: str | None) -> str | None:
    """Return a word or two for why a lane ended, if that was a fault and not a person's choice."""
    if cause is None or cause in (Cause.STOPPED, Cause.SPENDING_CAP):
        return None
    if cause.startswith(JUDGE_PREFIX):
        return _("Judge cannot grade")
    names: dict[str, str] = {
        ErrorKind.BAD_KEY: _("Key rejected"),
        ErrorKind.ENDPOINT_BAD_KEY: _("Key rejected"),
        ErrorKind.NO_CREDIT: _("No credit"),
        ErrorKind.UNKNOWN_MODEL: _("Unknown model"),
        Cause.LONG_WAIT: _("Rate-limited"),
    }
    return names.get(cause, _("Ended by an error"))


def describe(cause: str, detail: str | None) -> str:
    """Put a stored cause and its detail into the reader's language."""
    if cause.startswith(JUDGE_PREFIX):
        return _(
            "The judge cannot grade, so we stopped asking this model for answers. %(cause)s Fix that and press "
            "Retry, or choose another judge and press Regrade.",
            cause=describe(cause.removeprefix(JUDGE_PREFIX), detail),
        )
    sentence = translate_message(SENTENCES[cause])
    if not detail:
        return sentence
    if quotation := quote_detail(cause, detail):
        return f"{sentence} {translate_message(quotation)}"
    return f"{sentence.removesuffix('.')} ({translate_message(detail).removesuffix('.')})."


def quote_detail(cause: str, detail: str) -> Message | None:
    """Introduce a detail that someone else wrote, as it cannot be translated. Return None for one of our own."""
    if not detail or isinstance(detail, Message) or cause in HAVE_OWN_DETAILS:
        return None
    if cause in HAVE_TECHNICAL_DETAILS:
        return coded("technical_detail", "Technical detail: “%(words)s”", words=detail)
    if cause in HAVE_REPLIES_AS_DETAILS:
        return coded("quoted_reply", "It replied: “%(words)s”", words=detail)
    return coded("providers_message", "The provider's message: “%(words)s”", words=detail)
