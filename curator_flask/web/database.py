"""Hands the core's tables to Flask-SQLAlchemy, which gives each request a session."""

from contextlib import AbstractContextManager
from typing import TypeVar

from flask import Flask, abort
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.orm import Session

from curator_flask.db import database
from curator_flask.db.migrate import open_database
from curator_flask.db.tables import Base
from curator_flask.db.tables.base import MAX_ID

db = SQLAlchemy(metadata=Base.metadata)
Row = TypeVar("Row", bound=Base)


def init_app(app: Flask) -> None:
    open_database().dispose()  # gunicorn may fork next, and a connection must not cross a fork.
    app.config["SQLALCHEMY_DATABASE_URI"] = database.url()
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = database.options(database.url())
    db.init_app(app)
    with app.app_context():
        database.configure(db.engine)


def reading() -> Session:
    """The request's session. It sees one moment of the database, and takes no write lock."""
    return db.session()


def writing() -> AbstractContextManager[Session]:
    """One write transaction. What the request had read is let go, and must be read again inside it."""
    stop_reading()
    return database.writing(db.engine)


def stop_reading() -> None:
    """Call this before waiting on a provider: an open reader keeps SQLite's log from being folded back."""
    db.session.close()


def found(session: Session, table: type[Row], row_id: int) -> Row:
    row = session.get(table, row_id) if row_id <= MAX_ID else None
    return row or abort(404)
