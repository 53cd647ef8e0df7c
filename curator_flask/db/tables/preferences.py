"""What an admin sets for the whole server."""

from sqlalchemy import CheckConstraint
from sqlalchemy.orm import Mapped

from curator_flask.db.tables.base import Base, Id


class Preferences(Base):
    """There is one row at most. A NULL limit is no limit, and NULL labels are the usual ones."""

    __tablename__ = "preferences"
    __table_args__ = (CheckConstraint("id = 1", name="single"),)

    id: Mapped[Id]
    max_jobs: Mapped[int | None]
    max_jobs_with_several_models: Mapped[int | None]
    failure_labels: Mapped[list[str] | None]
