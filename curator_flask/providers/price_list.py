"""Default prices, from the list that genai-prices ships. It is slow and large, so it is loaded only when needed."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import BUCKETS

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo

# Matches a word that marks a release of a model rather than another model: "latest", or "0613" from a date.
RELEASE_WORD = re.compile(r"latest|preview|exp|\d{2,}")


def load() -> "DataSnapshot":
    """Return the price list, loading it on first use."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def look_up(provider: str, model: str, at: datetime, service_tier: str | None = None) -> Price | None:
    """Return a model's list price at some time, or None if the list lacks it or has no price per token for it."""
    provider_id = PROVIDERS[provider].price_list
    if provider_id is None:
        return None
    model = model.removeprefix("models/").lower()
    try:
        _provider, entry = load().find_provider_model(model, None, provider_id, None)
    except LookupError:
        return None
    prices = _read_bucket_prices(entry, at, service_tier)
    if not (prices.get("input") and prices.get("output")) or _is_loose_match(model, entry):
        return None
    tier_starts = sorted({tier.start for price in prices.values() for tier in getattr(price, "tiers", ())})
    return Price(
        rates=_select_rates(prices, input_tokens=0),
        tiers=tuple((start, _select_rates(prices, input_tokens=start + 1)) for start in tier_starts),
        entry=f"{provider_id}/{entry.id}",
        varies_by_hour=_varies_by_hour(entry),
    )


def is_release_of(model: str, name: str) -> bool:
    """Return whether `model` is `name`, give or take a date or a word such as `latest`."""
    model_words = _count_words(model)
    name_words = _count_words(name)
    missing_words = name_words - model_words
    extra_words = model_words - name_words
    return not missing_words and all(RELEASE_WORD.fullmatch(word) for word in extra_words)


def _count_words(model: str) -> Counter[str]:
    """Count the runs of letters and of digits in a model's id: "gpt-4o" has "gpt", "4" and "o"."""
    return Counter(re.findall(r"[a-z]+|\d+", model.lower().removeprefix("models/")))


def _read_bucket_prices(entry: "ModelInfo", at: datetime, service_tier: str | None) -> dict[str, Any]:
    """Return an entry's price for each token bucket that has one. A price is a number, or a base price with tiers."""
    listed_prices = entry.get_prices(at, {"service_tier": service_tier} if service_tier else None)
    prices = {bucket: getattr(listed_prices, f"{bucket}_mtok") for bucket in BUCKETS}
    return {bucket: price for bucket, price in prices.items() if price is not None}


def _varies_by_hour(entry: "ModelInfo") -> bool:
    if not isinstance(entry.prices, list):
        return False
    return any(hasattr(conditional_price.constraint, "start_time") for conditional_price in entry.prices)


def _is_loose_match(model: str, entry: "ModelInfo") -> bool:
    """Return whether an entry matches this model only because it matches any ending.

    Such an entry would give an unlisted `…-flash-lite` the price of `…-flash`.
    """
    if not entry.is_match(f"{model}-unheard-of"):
        return False
    listed_names = (entry.id, *_list_names(entry.match))
    return not any(is_release_of(model, name) for name in listed_names)


def _list_names(clause: Any) -> Iterator[str]:
    """Yield the model names in an entry's matching clause and its nested clauses, leaving out regular expressions."""
    for value in vars(clause).values():
        if isinstance(value, list):
            for inner_clause in value:
                yield from _list_names(inner_clause)
        elif not hasattr(clause, "regex"):
            yield value


def _select_rates(prices: dict[str, Any], input_tokens: int) -> Rates:
    """Return the rates for a call that sends this many tokens."""
    rates = {}
    for bucket, price in prices.items():
        rate = getattr(price, "base", price)
        for tier in getattr(price, "tiers", ()):
            if input_tokens > tier.start:
                rate = tier.price
        rates[bucket] = Decimal(rate)
    if "cache_write" in rates:
        rates.setdefault("cache_write_1h", rates["cache_write"])
    return Rates.from_json(rates)
