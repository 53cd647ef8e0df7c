"""Stores a team's own endpoint, which people see as one thing, as a connection with one model."""

from sqlalchemy.orm import Session

from curator_flask.connections import connections, models
from curator_flask.connections.connections import ConnectionDraft
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db.tables import Model
from graders.support.json import json_paths

# A call may have side effects, so none is repeated unless the user asks for that.
DEFAULT_ATTEMPTS = 1


def is_path(text: str) -> bool:
    """Return whether a text can name a place in a reply."""
    try:
        json_paths.parse_path(text)
    except ValueError:
        return False
    return True


def save(session: Session, draft: ConnectionDraft, settings: ModelSettings, model: Model | None) -> Model:
    """Store a new endpoint, or change the one that `model` is."""
    connection = connections.save(session, draft, model.connection if model else None)
    return models.save(session, connection, settings, model)
