"""What a regrade did, and what one would do, in words."""

from collections.abc import Iterator

from curator_flask.db.records.jobs import Regrade
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import ngettext


def describe_exceptions(record: Regrade) -> Iterator[str]:
    """Name the steps that a regrade left as they were, and count the marks that it reopened."""
    if record.kept_steps:
        yield ngettext(
            "%(num)s step kept its old references and grader, because its question has changed since the job ran: "
            "%(names)s.",
            "%(num)s steps kept their old references and graders, because their questions have changed since the job "
            "ran: %(names)s.",
            len(record.kept_steps),
            names=quote_names(record.kept_steps),
        )
    if record.reopened_marks:
        yield ngettext(
            "%(num)s marked answer went back to the review queue, because its new reference contradicts the mark.",
            "%(num)s marked answers went back to the review queue, because their new references contradict the marks.",
            record.reopened_marks,
        )


def describe_newer_references(cases: int) -> str:
    return ngettext(
        "The batch has newer references for %(num)s case. This result uses the old ones until you regrade it.",
        "The batch has newer references for %(num)s cases. This result uses the old ones until you regrade it.",
        cases,
    )
