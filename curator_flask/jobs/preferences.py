"""Loads an admin's preferences: how many jobs to keep, and the labels that a mark can give a failure."""

from sqlalchemy.orm import Session

from curator_flask.db.tables import Preferences


def load(session: Session) -> Preferences:
    """Return the stored preferences, or unsaved defaults if there are none."""
    return session.get(Preferences, 1) or Preferences(id=1, max_jobs=500, max_jobs_with_several_models=200)
