"""Prices in US dollars per million tokens or per call, and costs in whole nano-dollars."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from curator_flask.providers.types import BUCKETS, Usage

NANO_PER_USD = 10**9
TOKENS_PER_RATE = 10**6
# The highest rate that a user can enter.
MAX_RATE = 10_000
# A larger charge for one call is taken to be a mistake, and is ignored.
MAX_CALL_USD = 10_000
# The key of a price per call, in the JSON form of `Rates`.
PER_CALL = "call"


@dataclass(frozen=True)
class Rates:
    """The dollars per million tokens for each bucket of `Usage`, or else the dollars for each `call`."""

    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    output: Decimal
    call: Decimal | None = None  # An endpoint's price. Its tokens then cost nothing.

    @classmethod
    def from_json(cls, price: Mapping[str, float | str | Decimal]) -> "Rates":
        """Build the rates from a mapping of buckets to numbers. A missing cache rate is the input rate."""
        if PER_CALL in price:
            return cls(**dict.fromkeys(BUCKETS, Decimal(0)), call=Decimal(str(price[PER_CALL])))
        defaults = dict.fromkeys(("cache_read", "cache_write", "cache_write_1h"), price["input"])
        rates = {**defaults, **price}
        return cls(**{bucket: Decimal(str(rate)) for bucket, rate in rates.items()})

    def to_json(self) -> dict[str, str]:
        """Return the JSON form, which `from_json` reads back. Each rate is text, so that it stays exact."""
        if self.call is not None:
            return {PER_CALL: str(self.call)}
        return {bucket: str(getattr(self, bucket)) for bucket in BUCKETS}

    def times(self, factor: Decimal) -> "Rates":
        return Rates.from_json({name: Decimal(rate) * factor for name, rate in self.to_json().items()})

    def cost_nano(self, usage: Usage) -> int:
        """Return what a call with these tokens costs, to the nearest nano-dollar."""
        if self.call is not None:
            return to_nano(self.call)
        total = sum([getattr(self, bucket) * count for bucket, count in vars(usage).items() if count], Decimal(0))
        return round(total / TOKENS_PER_RATE * NANO_PER_USD)


@dataclass(frozen=True)
class Price:
    """A model's rates. A tier's rates apply to the whole of a call that sends more than its number of tokens.

    `entry` names the price list's entry that they came from; without one, they are the user's own.
    """

    rates: Rates
    tiers: tuple[tuple[int, Rates], ...] = ()
    entry: str | None = None
    varies_by_hour: bool = False

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Price":
        """Rebuild a price from its JSON form."""
        return cls(
            rates=Rates.from_json(stored["rates"]),
            tiers=tuple((start, Rates.from_json(rates)) for start, rates in stored["tiers"]),
            entry=stored["entry"],
            varies_by_hour=stored["varies_by_hour"],
        )

    def to_json(self) -> dict[str, Any]:
        """Return the JSON form, which `from_json` reads back."""
        tiers = [[start, rates.to_json()] for start, rates in self.tiers]
        return {**vars(self), "rates": self.rates.to_json(), "tiers": tiers}

    @property
    def is_own(self) -> bool:
        """Whether the user entered it, rather than the price list giving it."""
        return self.entry is None

    def rates_for(self, usage: Usage) -> Rates:
        """Return the rates of the highest tier that a call's input reaches, or else the base rates."""
        for start, tier_rates in reversed(self.tiers):
            if usage.sent > start:
                return tier_rates
        return self.rates


def to_nano(usd: Decimal | float) -> int:
    return round(Decimal(str(usd)) * NANO_PER_USD)


def to_usd(nano: int | None) -> float | None:
    """Convert nano-dollars to dollars, for showing only: sums and comparisons stay in nano-dollars."""
    return None if nano is None else nano / NANO_PER_USD
