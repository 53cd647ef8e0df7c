"""Default prices, from the list that genai-prices ships or a newer copy of it.

The list is slow and large, so it is loaded only when needed.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.providers.prices import Price, Rates
from curator_flask.providers.types import BUCKETS

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo

# Matches a word that marks a release of a model rather than another model: "latest", or "0613" from a date.
RELEASE_WORD = re.compile(r"latest|preview|exp|\d{2,}")

# The JSON of the newer copy that this process uses, if any.
_newer_copy: str | None = None


def use(newer_copy: str | None) -> None:
    """Make this process use a newer copy of the list, given as JSON, or with None the one that was shipped."""
    global _newer_copy
    _newer_copy = newer_copy


def load() -> "DataSnapshot":
    """Return the price list, loading it on first use."""
    from genai_prices.data_snapshot import get_snapshot, set_custom_snapshot

    set_custom_snapshot(parse(_newer_copy) if _newer_copy else None)  # The library reads its units from there.
    return get_snapshot()


@lru_cache(maxsize=1)
def parse(text: str) -> "DataSnapshot":
    """Read a copy of the list as genai-prices publishes it. Raises ValueError if it is anything else."""
    # The library parses a list only as it downloads one. Its version is pinned, so its private names will hold.
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import _providers_from_raw
    from genai_prices.units import UnitRegistry, _get_registry

    try:
        published = json.loads(text)
        has_units = isinstance(published, dict)
        units = UnitRegistry(published["units"]) if has_units else _get_registry()
        providers = _providers_from_raw(published["providers"] if has_units else published, units)
        for provider in providers:
            for entry in provider.models:
                _check_entry(entry)
    except (LookupError, TypeError, AttributeError, RecursionError, re.error) as problem:
        raise ValueError(problem) from problem
    return DataSnapshot(providers, from_auto_update=True, _registry=units)


def _check_entry(entry: "ModelInfo") -> None:
    """Use an entry once, so that a fault in it is raised now and not when a job starts."""
    entry.is_match(entry.id)
    for price in _read_bucket_prices(entry, datetime.now(UTC), None).values():
        if getattr(price, "base", price) < 0:
            raise ValueError(entry.id)


def look_up(provider: str, model: str, at: datetime, context: Mapping[str, str] | None = None) -> Price | None:
    """Return a model's list price at some time, or None if the list lacks it or has no price per token for it.

    `context` has what else can change a price, such as `{"service_tier": "flex"}`.
    """
    entry = _find_entry(provider, model)
    if entry is None:
        return None
    prices = _read_bucket_prices(entry, at, context)
    if not (prices.get("input") and prices.get("output")):
        return None
    tier_starts = sorted({tier.start for price in prices.values() for tier in getattr(price, "tiers", ())})
    return Price(
        rates=_select_rates(prices, input_tokens=0),
        tiers=tuple((start, _select_rates(prices, input_tokens=start + 1)) for start in tier_starts),
        entry=f"{PROVIDERS[provider].price_list}/{entry.id}",
        varies_by_hour=_varies_by_hour(entry),
    )


def list_changes(provider: str, model: str, after: date) -> list[tuple[date, Price]]:
    """List the days after this one on which a model's list price is known to change, each with its new price."""
    entry = _find_entry(provider, model)
    conditional_prices = entry.prices if entry and isinstance(entry.prices, list) else []
    days = {getattr(conditional.constraint, "start_date", after) for conditional in conditional_prices}
    prices = {day: look_up(provider, model, datetime.combine(day, time(), UTC)) for day in sorted(days) if day > after}
    return [(day, price) for day, price in prices.items() if price]


def _find_entry(provider: str, model: str) -> "ModelInfo | None":
    provider_id = PROVIDERS[provider].price_list
    if provider_id is None:
        return None
    model = model.removeprefix("models/").lower()
    try:
        _provider, entry = load().find_provider_model(model, None, provider_id, None)
    except LookupError:
        return None
    return None if _is_loose_match(model, entry) else entry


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


def _read_bucket_prices(entry: "ModelInfo", at: datetime, context: Mapping[str, str] | None) -> dict[str, Any]:
    """Return an entry's price for each token bucket that has one. A price is a number, or a base price with tiers."""
    listed_prices = entry.get_prices(at, context)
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
