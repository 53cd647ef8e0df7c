"""Gives each request a database session, through Flask-SQLAlchemy."""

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
    app.config["SQLALCHEMY_DATABASE_URI"] = database.database_url()
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = database.engine_options(database.database_url())
    db.init_app(app)
    with app.app_context():
        database.configure(db.engine)


def reading() -> Session:
    """Return the request's read session. It sees one snapshot of the database, and takes no write lock."""
    return db.session()


def writing() -> AbstractContextManager[Session]:
    """Open one write transaction. Rows that the request had read are detached, and must be read again inside it."""
    stop_reading()
    return database.writing(db.engine)


def stop_reading() -> None:
    """Close the request's read session.

    Call this before waiting on a provider: an open reader keeps SQLite from checkpointing its write-ahead log.
    """
    db.session.close()


def get_or_404(session: Session, table: type[Row], row_id: int) -> Row:
    row = session.get(table, row_id) if row_id <= MAX_ID else None
    return row or abort(404)
