"""Where models are reached, and how each is called and priced."""

from typing import Any

from sqlalchemy import CheckConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, relationship

from curator_flask.core.tables.base import Base, Created, Id, owner


class ProviderConnection(Base):
    """`key_variable` names the environment variable that a suite's key came from."""

    __tablename__ = "connections"

    id: Mapped[Id]
    provider: Mapped[str]
    base_url: Mapped[str | None]
    encrypted_key: Mapped[str | None]
    key_variable: Mapped[str | None]
    created_at: Mapped[Created]


class Model(Base):
    """`name` is shown in results; `model` is the provider's id."""

    __tablename__ = "models"
    __table_args__ = (
        UniqueConstraint("connection_id", "name"),
        CheckConstraint("concurrency >= 1 AND timeout_s > 0 AND max_attempts >= 1", name="positive"),
    )

    id: Mapped[Id]
    connection_id: Mapped[int] = owner("connections")
    name: Mapped[str]
    model: Mapped[str]
    parameters: Mapped[dict[str, Any]]
    rates: Mapped[dict[str, Any] | None]
    concurrency: Mapped[int]
    timeout_s: Mapped[float]
    max_attempts: Mapped[int]

    connection: Mapped[ProviderConnection] = relationship()
