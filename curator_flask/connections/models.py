"""The models on a connection, and their prices."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from curator_flask.connections import late_prices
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


def save(session: Session, connection: ProviderConnection, chosen: ModelSettings, model: Model | None = None) -> Model:
    """Add or change a model. Its own rates also fill in the costs that are unknown in earlier jobs."""
    if find_by_name(connection, chosen.name) not in (None, model):
        raise FieldError("name", _("Another model on this connection has this name. Choose a different one."))
    model = model or Model(connection=connection)
    for name, value in vars(chosen).items():
        setattr(model, name, value)
    model.rates_from_suite = False
    session.add(model)
    session.flush()
    late_prices.fill_in(session, model)
    return model


def add_ids(session: Session, connection: ProviderConnection, ids: list[str]) -> list[Model]:
    """Each with the default settings, under its id as its name. Those already there are left as they are."""
    added = []
    for model_id in ids:
        if not find_by_name(connection, model_id) and all(model.model != model_id for model in connection.models):
            added.append(save(session, connection, ModelSettings(name=model_id, model=model_id)))
    return added


def save_for_suite(session: Session, connection: ProviderConnection, chosen: ModelSettings) -> Model:
    """A suite that gives no price leaves the rates that an admin entered for that same model."""
    old = find_by_name(connection, chosen.name)
    admins_rates = old.rates if old and old.model == chosen.model and not old.rates_from_suite else None
    model = save(session, connection, chosen, old)
    model.rates, model.rates_from_suite = chosen.rates or admins_rates, chosen.rates is not None
    return model


def remove(session: Session, model: Model) -> None:
    session.execute(delete(Model).filter_by(id=model.id))


def price_of(model: Model) -> Price | None:
    """The user's own rates, else today's in the price list."""
    return Price(Rates.from_json(model.rates)) if model.rates else listed_price(model.connection.provider, model.model)


def listed_price(provider: str, model_id: str) -> Price | None:
    return price_list.look_up(provider, model_id, utc_now())
