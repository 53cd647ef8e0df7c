"""Stores the models on a connection, and looks up their prices."""

from sqlalchemy import delete
from sqlalchemy.orm import Session, object_session

from curator_flask.connections import late_prices, price_updates
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db.tables import Model, ProviderConnection
from curator_flask.db.tables.base import utc_now
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.names import fold
from curator_flask.providers import price_list
from curator_flask.providers.prices import Price, Rates


def find_by_name(connection: ProviderConnection, name: str) -> Model | None:
    return next((model for model in connection.models if fold(model.name) == fold(name)), None)


def save(
    session: Session, connection: ProviderConnection, settings: ModelSettings, model: Model | None = None
) -> Model:
    """Add or change a model. Its own rates also fill in the costs that are unknown in earlier jobs."""
    if find_by_name(connection, settings.name) not in (None, model):
        raise FieldError("name", _("Another model on this connection has this name. Choose a different one."))
    model = model or Model(connection=connection)
    if model.model != settings.model:  # What the provider's list says of this id is not known yet.
        model.retires_on = None
        connection.listed_at = None
    for name, value in vars(settings).items():
        setattr(model, name, value)
    model.rates_from_suite = False
    session.add(model)
    session.flush()
    late_prices.fill_in_costs(session, model)
    return model


def add_ids(session: Session, connection: ProviderConnection, ids: list[str]) -> list[Model]:
    """Add a model for each of the provider's ids, named after the id and with the default settings. Return them.

    An id that a model on the connection already has, as its id or its name, is skipped.
    """
    added = []
    for model_id in ids:
        if not find_by_name(connection, model_id) and all(model.model != model_id for model in connection.models):
            added.append(save(session, connection, ModelSettings(name=model_id, model=model_id)))
    return added


def save_for_suite(session: Session, connection: ProviderConnection, settings: ModelSettings) -> Model:
    """Add or change a suite's model. If the suite gives no price, the rates that an admin entered for it stay."""
    old = find_by_name(connection, settings.name)
    admins_rates = None
    if old and old.model == settings.model and not old.rates_from_suite:
        admins_rates = old.rates
    model = save(session, connection, settings, old)
    model.rates = settings.rates or admins_rates
    model.rates_from_suite = settings.rates is not None
    return model


def remove(session: Session, model: Model) -> None:
    session.execute(delete(Model).filter_by(id=model.id))


def find_price(model: Model) -> Price | None:
    """Return the user's own price for a model, or else today's in the price list, or None if it is unknown."""
    return Price(Rates.from_json(model.rates)) if model.rates else listed_price(model.connection, model.model)


def listed_price(connection: ProviderConnection, model_id: str) -> Price | None:
    """Return today's price in the price list, or None if the model is not listed."""
    if session := object_session(connection):
        price_updates.apply(session)
    return price_list.look_up(connection.provider, model_id, utc_now())
