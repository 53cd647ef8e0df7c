"""Names and explains the labels with which a reviewer says why an answer is wrong."""

from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.db.step_conditions import GRADER_DEFECT
from curator_flask.i18n.translate import _
from curator_flask.jobs import preferences


class BuiltInLabel(NamedTuple):
    """A built-in failure label, in the reader's language."""

    name: str
    explanation: str


def built_in_labels() -> dict[str, BuiltInLabel]:
    """Return the built-in labels, by the value that a mark stores."""
    return {
        "missing constraint": BuiltInLabel(
            _("Ignored an instruction"), _("The answer does not follow a rule that the prompt gave.")
        ),
        "wrong tool": BuiltInLabel(_("Used the wrong tool"), _("The model called a tool that does not fit the task.")),
        "invalid argument": BuiltInLabel(
            _("Gave a tool wrong values"), _("The model called the right tool, with wrong or missing values.")
        ),
        "retrieval failure": BuiltInLabel(
            _("Missed information"), _("The information was available, but the model did not find it.")
        ),
        "fabricated fact": BuiltInLabel(_("Invented a fact"), _("The answer states something that has no source.")),
        "premature finish": BuiltInLabel(_("Stopped too early"), _("The model did only a part of the task.")),
        "unsafe action": BuiltInLabel(_("Did something unsafe"), _("The model took an action that could cause harm.")),
        "time-out": BuiltInLabel(_("Took too long"), _("The model did not finish in time.")),
        GRADER_DEFECT: BuiltInLabel(
            _("Grader's mistake"), _("The grader or a hard gate was wrong. A broken gate then does not count.")
        ),
    }


def load_offered(session: Session) -> list[str]:
    """Return the labels on offer, as a mark stores them: the admin's own list, or else the built-in one."""
    chosen = preferences.load(session).failure_labels
    return list(built_in_labels()) if chosen is None else chosen


def label_name(label: str) -> str:
    """Return a label as users see it. One that an admin wrote stays as it is."""
    built_in = built_in_labels().get(label)
    return built_in.name if built_in else label
