"""What is known of a model's future: the day on which its provider retires it, and a rise in its list price."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from sqlalchemy.orm import Session

from curator_flask.connections import price_updates
from curator_flask.db.tables import LaneStep, Model, ProviderConnection
from curator_flask.db.tables.base import utc_now
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.providers import price_list
from curator_flask.providers.listing import Listing
from curator_flask.providers.prices import Price, Rates


class Retirement(NamedTuple):
    model: str
    day: date

    def describe(self) -> str:
        values = {"model": self.model, "day": figures.calendar_day(self.day)}
        if self.day < utc_now().date():
            return _("The provider planned to stop offering %(model)s on %(day)s.", **values)
        return _("The provider will stop offering %(model)s on %(day)s.", **values)


class PriceRise(NamedTuple):
    model: str
    day: date
    before: Rates
    after: Rates

    def describe(self) -> str:
        return _(
            "From %(day)s, %(model)s costs %(input)s for a million input tokens and %(output)s for a million output "
            "tokens. The costs here use the earlier prices, %(old_input)s and %(old_output)s.",
            day=figures.calendar_day(self.day),
            model=self.model,
            input=figures.rate(self.after.input),
            output=figures.rate(self.after.output),
            old_input=figures.rate(self.before.input),
            old_output=figures.rate(self.before.output),
        )


def record_retirements(connection: ProviderConnection, listing: Listing) -> None:
    """Note what the provider's list says of each of the connection's models. One that is not listed keeps its day."""
    connection.listed_at = utc_now()
    for model in connection.models:
        model.retires_on = listing.get(model.model, model.retires_on)


def find_retirement(session: Session, steps: Sequence[LaneStep]) -> Retirement | None:
    """Return the earliest retirement among the models of a lane's steps."""
    retirements = []
    for step in steps:
        model = session.get(Model, step.model_id) if step.model_id else None
        if model and model.model == step.model and model.retires_on:
            retirements.append(Retirement(model.model, model.retires_on))
    return min(retirements, key=lambda retirement: retirement.day, default=None)


def find_price_rise(session: Session, steps: Sequence[LaneStep], frozen_on: date) -> PriceRise | None:
    """Return the earliest rise above the list prices that a lane's steps froze on some day."""
    prices = {(step.provider, step.model): Price.from_json(step.price) for step in steps if step.price}
    listed_rates = {model: price.rates for model, price in prices.items() if not price.is_own}
    if listed_rates:
        price_updates.apply(session)
    rises = [
        PriceRise(model, day, before, price.rates)
        for (provider, model), before in listed_rates.items()
        for day, price in price_list.list_changes(provider, model, after=frozen_on)
        if price.rates.input > before.input or price.rates.output > before.output
    ]
    return min(rises, key=lambda rise: rise.day, default=None)
