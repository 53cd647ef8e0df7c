"""Where models are reached, and how each is called and priced."""

from sqlalchemy import CheckConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import StoredRates
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, owner


class ProviderConnection(Base):
    """Suites make their own, and never touch an admin's. `key_variable` is where a suite's key came from."""

    __tablename__ = "connections"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    provider: Mapped[str]
    base_url: Mapped[str | None]
    encrypted_key: Mapped[str | None]
    key_variable: Mapped[str | None]
    from_suite: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]

    models: Mapped[list["Model"]] = relationship(
        back_populates="connection", order_by="Model.name", passive_deletes="all"
    )


class Model(Base):
    """`name` is shown in results; `model` is the provider's id. `rates` are the user's own, as they were given."""

    __tablename__ = "models"
    __table_args__ = (
        UniqueConstraint("connection_id", "name"),
        CheckConstraint("concurrency >= 1 AND timeout_s > 0 AND max_attempts >= 1", name="positive"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[Id]
    connection_id: Mapped[int] = owner("connections")
    name: Mapped[str]
    model: Mapped[str]
    parameters: Mapped[RequestParameters]
    rates: Mapped[StoredRates | None]
    rates_from_suite: Mapped[bool] = mapped_column(default=False)
    concurrency: Mapped[int]
    timeout_s: Mapped[float]
    max_attempts: Mapped[int]

    connection: Mapped[ProviderConnection] = relationship(back_populates="models")


class Network(Base):
    """How every provider is reached. There is one row at most."""

    __tablename__ = "network"
    __table_args__ = (CheckConstraint("id = 1", name="single"),)

    id: Mapped[Id]
    proxy_url: Mapped[str | None]
    proxy_user: Mapped[str | None]
    encrypted_proxy_password: Mapped[str | None]
    direct_hosts: Mapped[str | None]
    certificates: Mapped[str | None]
