"""The table of what an admin sets for the whole server."""

from datetime import datetime

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped

from curator_flask.db.tables.base import Base, Id


class Preferences(Base):
    """The server's preferences. There is one row at most."""

    __tablename__ = "preferences"
    __table_args__ = (CheckConstraint("id = 1", name="single"),)

    id: Mapped[Id]
    # How many jobs are kept in the history. NULL means no limit.
    max_jobs: Mapped[int | None]
    max_jobs_with_several_models: Mapped[int | None]
    # The labels that a reviewer can give to a wrong answer. NULL means the default ones.
    failure_labels: Mapped[list[str] | None]
    # The address at which people open this server, for the links in messages.
    site_url: Mapped[str | None]
    # The currency in which forecasts are shown beside US dollars: its ISO 4217 code, how much of it one dollar buys,
    # as a decimal, and when an admin entered that. All are NULL if there is none.
    currency_code: Mapped[str | None]
    currency_rate: Mapped[str | None]
    currency_set_at: Mapped[datetime | None]
