"""Hands the core's tables to Flask-SQLAlchemy, which gives each request a session."""

from flask import Flask
from flask_sqlalchemy import SQLAlchemy
from sqlalchemy.orm import Session

from curator_flask.core import database
from curator_flask.core.migrating import open_database
from curator_flask.core.tables import Base

db = SQLAlchemy(metadata=Base.metadata)


def init_app(app: Flask) -> None:
    open_database().dispose()  # gunicorn may fork next, and a connection must not cross a fork.
    app.config["SQLALCHEMY_DATABASE_URI"] = database.url()
    app.config["SQLALCHEMY_ENGINE_OPTIONS"] = dict(database.ENGINE_OPTIONS)
    db.init_app(app)
    with app.app_context():
        database.configure(db.engine)


def reading() -> Session:
    """The request's session. It sees one moment of the database, and takes no write lock."""
    return db.session()
