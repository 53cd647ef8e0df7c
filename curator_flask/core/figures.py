"""Figures as people read them, the same on a page and in a terminal. Unknown is a dash, and rounding never flatters."""

from decimal import ROUND_HALF_UP, Decimal

from curator_flask.core.language import _

DASH = "—"


def count(number: int) -> str:
    return _local(f"{number:,}")


def percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    if not whole:
        return DASH
    share = (Decimal(part) * 100 / whole).quantize(Decimal("0.1"), ROUND_HALF_UP)
    if 0 < part < whole:
        share = min(max(share, Decimal("0.1")), Decimal("99.9"))
    return f"{_local(str(share))}%"


def dollars(usd: float | None) -> str:
    """To the cent, or to three significant digits where that shows more."""
    if usd is None:
        return DASH
    amount = Decimal(str(usd))
    places = max(2, 2 - amount.adjusted()) if amount else 2
    whole, _point, fraction = f"{amount.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP):,f}".partition(".")
    return _("$%(amount)s", amount=_local(f"{whole}.{fraction.rstrip('0'):0<2}"))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    if seconds < 59.95:
        return _("%(seconds)s s", seconds=_local(f"{seconds:.2f}" if seconds < 0.995 else f"{seconds:.1f}"))
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 60:
        return _("%(minutes)s min %(seconds)s s", minutes=minutes, seconds=rest)
    return _("%(hours)s h %(minutes)s min", hours=minutes // 60, minutes=minutes % 60)


def _local(number: str) -> str:
    # NOTE: One thousand and a half. Translate it with the language's own two marks, as in 1.000,5.
    sample = _("1,000.5")
    return number.translate({ord(","): sample[1], ord("."): sample[-2]})
