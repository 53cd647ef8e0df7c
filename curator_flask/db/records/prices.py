"""A model's price as a job freezes it, for a lane's step or for a judge."""

from typing import TypedDict, cast

from curator_flask.providers.prices import Price

# US dollars per million tokens for each bucket of `Usage`, or else per call under "call", as decimal text.
StoredRates = dict[str, str]


class FrozenPrice(TypedDict):
    """The stored form of a `Price`, which `Price.from_json` reads back."""

    rates: StoredRates
    # Each is a pair: a number of tokens, and the rates for a call that sends more.
    tiers: list[list[int | StoredRates]]
    entry: str | None
    varies_by_hour: bool


def freeze_price(price: Price | None) -> FrozenPrice | None:
    """Return the stored form of a price, or None for an unknown one."""
    return cast(FrozenPrice, price.to_json()) if price else None
