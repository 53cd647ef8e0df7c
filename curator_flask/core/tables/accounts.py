"""People."""

from sqlalchemy.orm import Mapped, mapped_column

from curator_flask.core.tables.base import Base, Created, Id


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    email: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Created]
