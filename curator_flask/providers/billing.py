"""Works out what a call cost: by the user's own rates, else as the provider charged, else by the price list.

A team's own endpoint counts no tokens. Its call costs what its reply says, or else its price per call.
"""

import logging
from dataclasses import dataclass
from datetime import datetime

from curator_flask.providers import price_list
from curator_flask.providers.catalogue import HTTP, PROVIDERS
from curator_flask.providers.prices import Price, Rates, to_nano
from curator_flask.providers.types import Answer, ErrorKind, Failure, Usage

# Two sources of a cost: the user's own rates, and the amount that the provider says it charged.
OWN = "own"
CHARGED = "charged"
# The service tiers and speeds that are billed at a model's usual price.
STANDARD_TERMS = ("auto", "default", "standard")


@dataclass(frozen=True)
class Bill:
    """What one call cost, if that is known, and where the figure came from."""

    cost_nano: int | None = None
    rates: Rates | None = None
    source: str | None = None  # OWN, CHARGED, or an entry of the price list.


def price_call(provider: str, model: str, frozen: Price | None, reply: Answer | Failure, at: datetime) -> Bill:
    """Work out what a call cost. This never raises, since an unknown cost is better than a lost reply.

    `frozen` is the model's price as it was fixed beforehand, and `at` is the time of the call.
    """
    try:
        if provider == HTTP:
            return _bill_endpoint(frozen, reply)
        return _calculate_bill(provider, model, frozen, reply, at)
    except Exception:
        logging.getLogger(__name__).exception("A call to %s could not be priced", model)
        return Bill()


def is_billed_per_call(reply: Answer | Failure) -> bool:
    """Return whether a price per call applies to an endpoint's reply: it did the work, whether or not that was read."""
    return isinstance(reply, Answer) or reply.error_kind == ErrorKind.ENDPOINT_UNREADABLE


def _bill_endpoint(price: Price | None, reply: Answer | Failure) -> Bill:
    if reply.charged_usd is not None:
        return Bill(cost_nano=to_nano(reply.charged_usd), source=CHARGED)
    if price is None or not is_billed_per_call(reply):
        return Bill()
    return Bill(cost_nano=price.rates.cost_nano(Usage()), rates=price.rates, source=OWN)


def _calculate_bill(
    provider: str, model: str, frozen_price: Price | None, reply: Answer | Failure, called_at: datetime
) -> Bill:
    has_own_price = frozen_price is not None and frozen_price.is_own
    is_doubtful_zero = reply.charged_usd == 0 and not PROVIDERS[provider].has_free_models
    if not has_own_price and reply.charged_usd is not None and not is_doubtful_zero:
        return Bill(cost_nano=to_nano(reply.charged_usd), source=CHARGED)
    if reply.usage is None:
        return Bill()
    if reply.usage == Usage():  # A refusal that is not billed is free at any price, even an unknown one.
        return Bill(cost_nano=0)
    price = frozen_price if has_own_price else _find_listed_price(provider, model, frozen_price, reply, called_at)
    if price is None:
        return Bill()
    rates = price.rates_for(reply.usage)
    if not has_own_price and (surcharge := PROVIDERS[provider].region_surcharges.get(reply.terms.region or "")):
        rates = rates.times(surcharge)
    return Bill(cost_nano=rates.cost_nano(reply.usage), rates=rates, source=price.entry or OWN)


def _find_listed_price(
    provider: str, model: str, frozen_price: Price | None, reply: Answer | Failure, called_at: datetime
) -> Price | None:
    """Return the list price of the model that answered.

    That is the frozen price, unless another model was served, or the hour, the service tier or the speed changes it.
    """
    served_model = reply.served_model or model
    terms = {"service_tier": reply.terms.service_tier, "speed": reply.terms.speed}
    context = {name: value for name, value in terms.items() if value and value not in STANDARD_TERMS}
    listed_price = price_list.look_up(provider, served_model, called_at, context)
    if listed_price is None and price_list.is_release_of(served_model, model):
        listed_price = price_list.look_up(provider, model, called_at, context) or frozen_price
    if listed_price is None or frozen_price is None:
        return listed_price
    is_unchanged = listed_price.entry == frozen_price.entry and not context and not frozen_price.varies_by_hour
    return frozen_price if is_unchanged else listed_price
