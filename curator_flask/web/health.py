"""The health check, for a load balancer or a monitor."""

from flask import Flask
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from curator_flask.core.tables import Supervisor
from curator_flask.web.access import PUBLIC, allow
from curator_flask.web.database import reading


def init_app(app: Flask) -> None:
    @app.get("/health")
    @allow(PUBLIC)
    def health() -> tuple[dict[str, bool], int]:
        try:
            reading().execute(select(Supervisor.lock).limit(1))
        except DBAPIError:
            return {"database": False}, 503
        return {"database": True}, 200
