"""The tables that say where models are reached, and how each is called and priced."""

from datetime import date, datetime

from sqlalchemy import CheckConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.db.records.prices import StoredRates
from curator_flask.db.tables.base import IDS_NEVER_REUSED, Base, Created, Id, owner


class ProviderConnection(Base):
    """One way to reach a provider: a base URL and an API key."""

    __tablename__ = "connections"
    __table_args__ = IDS_NEVER_REUSED

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    provider: Mapped[str]
    base_url: Mapped[str | None]
    encrypted_key: Mapped[str | None]
    # The environment variable that a suite's API key came from.
    key_variable: Mapped[str | None]
    # Further headers for every request, as a JSON object. They are kept as secret as the key.
    encrypted_headers: Mapped[str | None]
    # The environment variable that each of a suite's headers came from, by the header's name.
    header_variables: Mapped[dict[str, str] | None]
    # When its provider was last asked for its models, and so for the days on which they will be retired.
    listed_at: Mapped[datetime | None]
    # Suites make their own connections, and never touch an admin's.
    from_suite: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[Created]

    models: Mapped[list["Model"]] = relationship(
        back_populates="connection", order_by="Model.name", passive_deletes="all"
    )


class Model(Base):
    """One model on a connection, with the settings for calling it."""

    __tablename__ = "models"
    __table_args__ = (
        UniqueConstraint("connection_id", "name"),
        CheckConstraint("concurrency >= 1 AND timeout_s > 0 AND max_attempts >= 1", name="positive"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[Id]
    connection_id: Mapped[int] = owner("connections")
    # The name that results show.
    name: Mapped[str]
    # The provider's id for it.
    model: Mapped[str]
    parameters: Mapped[RequestParameters]
    # The user's own rates, as they were given. With NULL, the price list is used.
    rates: Mapped[StoredRates | None]
    rates_from_suite: Mapped[bool] = mapped_column(default=False)
    concurrency: Mapped[int]
    timeout_s: Mapped[float]
    max_attempts: Mapped[int]
    # The day on which its provider will retire it, if that is announced.
    retires_on: Mapped[date | None]

    connection: Mapped[ProviderConnection] = relationship(back_populates="models")


class Network(Base):
    """The proxy and certificates through which every provider is reached. There is one row at most."""

    __tablename__ = "network"
    __table_args__ = (CheckConstraint("id = 1", name="single"),)

    id: Mapped[Id]
    proxy_url: Mapped[str | None]
    proxy_user: Mapped[str | None]
    encrypted_proxy_password: Mapped[str | None]
    # The hosts that are reached without the proxy, separated by commas.
    direct_hosts: Mapped[str | None]
    # The certificates of private authorities, in PEM.
    certificates: Mapped[str | None]


class PriceUpdate(Base):
    """A copy of the price list that an admin has put in place of the one that was shipped. There is one row at most."""

    __tablename__ = "price_updates"

    # A hash of its content.
    digest: Mapped[str] = mapped_column(primary_key=True)
    # The list as genai-prices publishes it, in JSON.
    content: Mapped[str] = mapped_column(deferred=True)
    # The version of genai-prices that was installed. Another version ships a list of its own, which is then used.
    library_version: Mapped[str]
    created_at: Mapped[Created]
