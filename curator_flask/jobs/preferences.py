"""The history limits and the failure labels, with their defaults."""

from sqlalchemy.orm import Session

from curator_flask.db.tables import Preferences
from curator_flask.i18n.translate import _


def load(session: Session) -> Preferences:
    return session.get(Preferences, 1) or Preferences(id=1, max_jobs=500, max_jobs_with_several_models=200)


def default_labels() -> dict[str, str]:
    """By the English words, which are what a mark stores."""
    return {
        "missing constraint": _("missing constraint"),
        "wrong tool": _("wrong tool"),
        "invalid argument": _("invalid argument"),
        "retrieval failure": _("retrieval failure"),
        "fabricated fact": _("fabricated fact"),
        "premature finish": _("premature finish"),
        "unsafe action": _("unsafe action"),
        "time-out": _("time-out"),
        "grader defect": _("grader defect"),
    }


def failure_labels(session: Session) -> list[str]:
    chosen = load(session).failure_labels
    return list(default_labels()) if chosen is None else chosen


def label_name(label: str) -> str:
    return default_labels().get(label, label)
