"""The health check, for a monitor or a load balancer."""

from flask import Flask, request
from sqlalchemy.exc import DBAPIError

from curator_flask.db import log_redaction
from curator_flask.lanes import supervisors
from curator_flask.web.access import PUBLIC, allow
from curator_flask.web.database import reading


def init_app(app: Flask) -> None:
    @app.get("/health")
    @allow(PUBLIC)
    def health() -> tuple[dict[str, bool | None], int]:
        """Report whether the database can be read and a supervisor is running.

        Pages work without a supervisor, so a load balancer asks for `?only=database`.
        """
        try:
            is_attended = supervisors.is_attended(reading().connection(), None)
        except DBAPIError as problem:
            app.logger.warning("The health check cannot read the database: %s", log_redaction.summarise_error(problem))
            return {"database": False, "supervisor": None}, 503
        is_healthy = is_attended or request.args.get("only") == "database"
        return {"database": True, "supervisor": is_attended}, 200 if is_healthy else 503
