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

SAME_MODEL_WORDS = re.compile(r"latest|preview|exp|\d{2,}")


def load() -> "DataSnapshot":
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def look_up(provider: str, model: str, at: datetime, service_tier: str | None = None) -> Price | None:
    """None for a model that the list lacks, or has no price per token for."""
    list_id, model = PROVIDERS[provider].price_list, model.removeprefix("models/").lower()
    if list_id is None:
        return None
    try:
        entry = load().find_provider_model(model, None, list_id, None)[1]
    except LookupError:
        return None
    listed = entry.get_prices(at, {"service_tier": service_tier} if service_tier else None)
    prices = {bucket: price for bucket in BUCKETS if (price := getattr(listed, f"{bucket}_mtok")) is not None}
    if not (prices.get("input") and prices.get("output")) or _is_loose_match(model, entry):
        return None
    starts = sorted({tier.start for price in prices.values() for tier in getattr(price, "tiers", ())})
    conditions = [conditional.constraint for conditional in entry.prices] if isinstance(entry.prices, list) else []
    return Price(
        rates=_rates(prices, 0),
        tiers=tuple((start, _rates(prices, start + 1)) for start in starts),
        entry=f"{list_id}/{entry.id}",
        varies_by_hour=any(hasattr(condition, "start_time") for condition in conditions),
    )


def is_release_of(model: str, name: str) -> bool:
    """Whether `model` is `name`, give or take a date or a word such as `latest`."""
    ours, theirs = (Counter(re.findall(r"[a-z]+|\d+", text.lower().removeprefix("models/"))) for text in (model, name))
    return not theirs - ours and all(map(SAME_MODEL_WORDS.fullmatch, ours - theirs))


def _is_loose_match(model: str, entry: "ModelInfo") -> bool:
    """Some entries match any ending, and so would give an unlisted `…-flash-lite` the price of `…-flash`."""
    takes_any_ending = entry.is_match(f"{model}-unheard-of")
    return takes_any_ending and not any(is_release_of(model, name) for name in (entry.id, *_names(entry.match)))


def _names(clause: Any) -> Iterator[str]:
    for value in vars(clause).values():
        if isinstance(value, list):
            yield from (name for inner in value for name in _names(inner))
        elif not hasattr(clause, "regex"):
            yield value


def _rates(prices: dict[str, Any], input_tokens: int) -> Rates:
    def rate(price: Any) -> Decimal:
        reached = [tier.price for tier in getattr(price, "tiers", ()) if input_tokens > tier.start]
        return Decimal(reached[-1] if reached else getattr(price, "base", price))

    rates = {bucket: rate(price) for bucket, price in prices.items()}
    if "cache_write" in rates:
        rates.setdefault("cache_write_1h", rates["cache_write"])
    return Rates.of(rates)
