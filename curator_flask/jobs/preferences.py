"""Loads an admin's preferences: how many jobs to keep, and the labels that a mark can give a failure."""

from sqlalchemy.orm import Session

from curator_flask.db.tables import Preferences
from curator_flask.i18n.translate import _


def load(session: Session) -> Preferences:
    """Return the stored preferences, or unsaved defaults if there are none."""
    return session.get(Preferences, 1) or Preferences(id=1, max_jobs=500, max_jobs_with_several_models=200)


def default_labels() -> dict[str, str]:
    """Return the built-in failure labels, translated. The keys are the English words, which a mark stores."""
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
    """Return the labels on offer, as a mark stores them: the admin's own list, or else the built-in one."""
    chosen = load(session).failure_labels
    return list(default_labels()) if chosen is None else chosen


def label_name(label: str) -> str:
    """Return a label as users see it. Only a built-in one is translated."""
    return default_labels().get(label, label)
