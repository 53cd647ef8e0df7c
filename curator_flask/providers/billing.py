"""What a call cost: by the user's own rates, else as the provider charged, else by the price list."""

import logging
from dataclasses import dataclass
from datetime import datetime

from curator_flask.providers import price_list
from curator_flask.providers.prices import Price, Rates, to_nano
from curator_flask.providers.types import Answer, Failure, Usage

OWN, CHARGED = "own", "charged"
STANDARD_TIERS = (None, "auto", "default", "standard")


@dataclass(frozen=True)
class Bill:
    """`source` is OWN, CHARGED or an entry of the price list."""

    cost_nano: int | None = None
    rates: Rates | None = None
    source: str | None = None


def bill(provider: str, model: str, frozen: Price | None, reply: Answer | Failure, at: datetime) -> Bill:
    """Work out what a call cost. This never raises, since an unknown cost is better than a lost reply."""
    try:
        return _bill(provider, model, frozen, reply, at)
    except Exception:
        logging.getLogger(__name__).exception("A call to %s could not be priced", model)
        return Bill()


def _bill(provider: str, model: str, frozen: Price | None, reply: Answer | Failure, at: datetime) -> Bill:
    is_own = frozen is not None and frozen.is_own
    # A gateway that does not know a price may report zero. OpenRouter's zero is a free model.
    if not is_own and reply.charged_usd is not None and (reply.charged_usd or provider == "openrouter"):
        return Bill(to_nano(reply.charged_usd), None, CHARGED)
    if reply.usage is None:
        return Bill()
    if reply.usage == Usage():  # A refusal that is not billed is free at any price, even an unknown one.
        return Bill(0)
    price = frozen if is_own else _listed_price(provider, model, frozen, reply, at)
    if price is None:
        return Bill()
    rates = price.rates_for(reply.usage)
    return Bill(rates.cost_nano(reply.usage), rates, price.entry or OWN)


def _listed_price(
    provider: str, model: str, frozen: Price | None, reply: Answer | Failure, at: datetime
) -> Price | None:
    """That of the model that answered: the frozen one, unless the hour or the service tier changes it."""
    served = reply.served_model or model
    tier = None if reply.service_tier in STANDARD_TIERS else reply.service_tier
    listed = price_list.look_up(provider, served, at, tier)
    if listed is None and price_list.is_release_of(served, model):
        listed = price_list.look_up(provider, model, at, tier) or frozen
    is_unchanged = listed and frozen and listed.entry == frozen.entry and not tier and not frozen.varies_by_hour
    return frozen if is_unchanged else listed
