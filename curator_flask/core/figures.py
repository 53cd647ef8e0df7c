"""Figures as people read them, the same on a page and in a terminal. Unknown is a dash, and rounding never flatters."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

from curator_flask.core.language import _, local_number

DASH = "—"


def count(number: int) -> str:
    return local_number(f"{number:,}")


def percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    if not whole:
        return DASH
    share = (Decimal(part) * 100 / whole).quantize(Decimal("0.1"), ROUND_HALF_UP)
    if 0 < part < whole:
        share = min(max(share, Decimal("0.1")), Decimal("99.9"))
    return f"{local_number(str(share))}%"


def dollars(usd: float | None, beside: Iterable[float | None] = ()) -> str:
    """To the cent, or to three significant digits where that shows more. It lines up with the amounts `beside` it."""
    if usd is None:
        return DASH
    places = max(_places(amount) for amount in (usd, *beside) if amount is not None)
    return _("$%(amount)s", amount=local_number(f"{_rounded(usd, places):,f}"))


def rough_dollars(usd: float) -> str:
    """To two significant digits, for a forecast."""
    return dollars(float(f"{usd:.2g}"))


def rate(usd_per_million: Decimal) -> str:
    """In full, since a rate is given rather than measured."""
    places = max(2, len(f"{usd_per_million.normalize():f}".partition(".")[2]))
    return _("$%(amount)s", amount=local_number(f"{usd_per_million:,.{places}f}"))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    if seconds < 59.95:
        return _("%(seconds)s s", seconds=local_number(f"{seconds:.2f}" if seconds < 0.995 else f"{seconds:.1f}"))
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return _("%(minutes)s min %(seconds)s s", minutes=minutes, seconds=rest)
    return _("%(hours)s h %(minutes)s min", hours=minutes // 60, minutes=minutes % 60)


def _places(usd: float) -> int:
    fraction = f"{_rounded(usd, max(2, 2 - Decimal(str(usd)).adjusted())):f}".partition(".")[2]
    return max(2, len(fraction.rstrip("0")))


def _rounded(amount: float, places: int) -> Decimal:
    return Decimal(str(amount)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)
