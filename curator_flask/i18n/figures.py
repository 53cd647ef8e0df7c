"""Figures as people read them, the same on a page and in a terminal. Unknown is a dash, and rounding never flatters."""

from collections.abc import Iterable
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from babel.dates import format_date

from curator_flask.i18n.translate import _, local_number, local_time, reader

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


def percent_with_counts(correct: int, graded: int) -> str:
    """A percentage with its counts."""
    counts = {"percent": percent(correct, graded), "correct": count(correct), "graded": count(graded)}
    return _("%(percent)s (%(correct)s of %(graded)s)", **counts) if graded else DASH


def share(value: float | None) -> str:
    return DASH if value is None else percent(*Decimal(str(value)).as_integer_ratio())


def interval(ends: tuple[float, float] | None) -> str:
    """Of a share, rounded outwards."""
    if ends is None:
        return DASH
    low, high = (local_number(f"{end:.1f}") for end in _outwards(ends))
    return _("%(low)s%% to %(high)s%%", low=low, high=high)


def points(gap: float) -> str:
    """A difference between shares, with its sign."""
    return _signed(_rounded(round(100 * gap, 9), 1))


def points_interval(ends: tuple[float, float]) -> str:
    low, high = map(_signed, _outwards(ends))
    return _("%(low)s to %(high)s", low=low, high=high)


def p_value(p: float) -> str:
    """Cut rather than rounded, so that one under 0.05 never reads as 0.050."""
    return local_number("< 0.001" if p < 0.001 else str(Decimal(str(p)).quantize(Decimal("0.001"), ROUND_FLOOR)))


def exact(number: float) -> str:
    """A limit that someone typed."""
    return local_number(f"{Decimal(f'{number:.12g}'):,f}")


def dollars(usd: float | None, beside: Iterable[float | None] = ()) -> str:
    """To the cent, or to three significant digits where that shows more. It lines up with the amounts `beside` it."""
    if usd is None:
        return DASH
    places = max(_places(amount) for amount in (usd, *beside) if amount is not None)
    return _("$%(amount)s", amount=local_number(f"{_rounded(usd, places):,f}"))


def rough_dollars(usd: float) -> str:
    """To two significant digits, for a forecast."""
    rough = float(f"{usd:.2g}")
    return dollars(rough) if rough < 10 else _("$%(amount)s", amount=count(round(rough)))


def rate(given: Decimal | str) -> str:
    """In full, since a rate is given rather than measured."""
    usd_per_million = Decimal(given)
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


def _outwards(ends: tuple[float, float]) -> list[Decimal]:
    ways = zip(ends, (ROUND_FLOOR, ROUND_CEILING), strict=True)
    return [(Decimal(str(end)) * 100).quantize(Decimal("0.1"), way) for end, way in ways]


def _signed(number: Decimal) -> str:
    return local_number(f"{number:+}".replace("-", "−") if number else "0.0")


def _places(usd: float) -> int:
    fraction = f"{_rounded(usd, max(2, 2 - Decimal(str(usd)).adjusted())):f}".partition(".")[2]
    return max(2, len(fraction.rstrip("0")))


def _rounded(amount: float, places: int) -> Decimal:
    return Decimal(str(amount)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def day(iso_time: str) -> str:
    """On the reader's calendar."""
    local, _zone = local_time(datetime.fromisoformat(iso_time))
    # NOTE: A date pattern of Unicode's.
    return format_date(local, _("y-MM-dd"), locale=reader.get().language)
