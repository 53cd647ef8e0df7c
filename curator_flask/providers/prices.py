"""Prices in US dollars per million tokens, and costs in whole nano-dollars."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from curator_flask.providers.types import Usage

NANO_PER_USD = 10**9
TOKENS_PER_RATE = 10**6
# The highest rate that a user can enter.
MAX_RATE = 10_000


@dataclass(frozen=True)
class Rates:
    """The dollars per million tokens for each bucket of `Usage`."""

    input: Decimal
    cache_read: Decimal
    cache_write: Decimal
    cache_write_1h: Decimal
    output: Decimal

    @classmethod
    def from_json(cls, price: Mapping[str, float | str | Decimal]) -> "Rates":
        """Build the rates from a mapping of buckets to numbers. A missing cache rate is the input rate."""
        defaults = dict.fromkeys(("cache_read", "cache_write", "cache_write_1h"), price["input"])
        rates = {**defaults, **price}
        return cls(**{bucket: Decimal(str(rate)) for bucket, rate in rates.items()})

    def to_json(self) -> dict[str, str]:
        """Return the JSON form, which `from_json` reads back. Each rate is text, so that it stays exact."""
        return {bucket: str(rate) for bucket, rate in vars(self).items()}

    def times(self, factor: Decimal) -> "Rates":
        return Rates(**{bucket: rate * factor for bucket, rate in vars(self).items()})

    def cost_nano(self, usage: Usage) -> int:
        """Return what these tokens cost, to the nearest nano-dollar."""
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
