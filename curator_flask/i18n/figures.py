"""Formats numbers, money and times for the reader, the same on a page and in a terminal.

What is unknown is shown as a dash, and rounding never flatters.
"""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Decimal

from babel.dates import format_date, format_datetime
from babel.numbers import get_currency_symbol

from curator_flask.i18n.translate import _, local_number, local_time, reader

DASH = "—"
MAX_FURTHER_PLACES = 2
WHOLE_FORECASTS_FROM = 100


def count(number: int) -> str:
    """Format a whole number with thousands separators: "1,234"."""
    return local_number(f"{number:,}")


def percent(part: int, whole: int) -> str:
    """Format a part of a whole as a percentage: "78.3%"."""
    return f"{local_number(str(round_percent(part, whole)))}%" if whole else DASH


def round_percent(part: int, whole: int) -> Decimal:
    """Return a percentage to one place. Only all is 100, and only none is 0."""
    percentage = (Decimal(part) * 100 / whole).quantize(Decimal("0.1"), ROUND_HALF_UP)
    return min(max(percentage, Decimal("0.1")), Decimal("99.9")) if 0 < part < whole else percentage


def percent_with_counts(correct: int, graded: int) -> str:
    """Format a percentage with its counts: "78.3% (18 of 23)"."""
    if not graded:
        return DASH
    return _(
        "%(percent)s (%(correct)s of %(graded)s)",
        percent=percent(correct, graded),
        correct=count(correct),
        graded=count(graded),
    )


def share(value: float | None) -> str:
    """Format a share from 0 to 1 as a percentage."""
    if value is None:
        return DASH
    part, whole = Decimal(str(value)).as_integer_ratio()
    return percent(part, whole)


def interval(ends: tuple[float, float] | None) -> str:
    """Format the interval of a share, rounded outwards: "40.2% to 95.2%"."""
    if ends is None:
        return DASH
    low, high = _round_outwards(ends)
    return _("%(low)s%% to %(high)s%%", low=local_number(f"{low:.1f}"), high=local_number(f"{high:.1f}"))


def points(gap: float) -> str:
    """Format a difference between shares in percentage points, with its sign: "+22.0"."""
    percentage_points = round(100 * gap, 9)  # Floating-point noise must not decide which way a half is rounded.
    return _format_signed(_round_half_up(percentage_points, places=1))


def points_interval(ends: tuple[float, float]) -> str:
    """Format the interval of a difference in percentage points, rounded outwards: "+6.2 to +36.1"."""
    low, high = _round_outwards(ends)
    return _("%(low)s to %(high)s", low=_format_signed(low), high=_format_signed(high))


def p_value(p: float) -> str:
    """Format a p-value to three places. It is cut rather than rounded, so that one under 0.05 never reads as 0.050."""
    if p < 0.001:
        return local_number("< 0.001")
    return local_number(str(Decimal(str(p)).quantize(Decimal("0.001"), ROUND_FLOOR)))


def exact(number: float) -> str:
    """Format a number that someone typed, such as a limit, with up to 12 significant digits and no exponent."""
    digits = Decimal(f"{number:.12g}")
    return local_number(f"{digits:,f}")


def dollars(usd: float | None, beside: Iterable[float | None] = ()) -> str:
    """Format an amount to the cent, or to two significant digits where that shows more: "$4.05", "$0.0019".

    It gets up to two more places where it would read the same as a different amount `beside` it.
    """
    if usd is None:
        return DASH
    places = count_money_places(usd)
    others = [amount for amount in beside if amount is not None and count_money_places(amount) <= places]
    for more_places in range(places + 1, places + MAX_FURTHER_PLACES + 1):
        alike = [amount for amount in others if _round_half_up(amount, places) == _round_half_up(usd, places)]
        if any(_round_half_up(amount, more_places) != _round_half_up(usd, more_places) for amount in alike):
            places = more_places
    return _("$%(amount)s", amount=local_number(f"{_round_half_up(usd, places):,f}"))


def forecast(usd: float | None) -> str:
    """Format a forecast. A large one has no cents: "$3,375", "$18.20"."""
    return DASH if usd is None else _("$%(amount)s", amount=local_number(f"{round_forecast(usd):,f}"))


def converted_forecast(usd: float, exchange_rate: Decimal, currency_code: str) -> str:
    """Format a forecast in another currency."""
    return add_currency_symbol(local_number(f"{convert_forecast(usd, exchange_rate):,f}"), currency_code)


def converted_gap(usd: float, against_usd: float, exchange_rate: Decimal, currency_code: str) -> str:
    """Format how far apart two forecasts are, as they are shown in another currency. It is empty if they are alike."""
    gap = abs(convert_forecast(usd, exchange_rate) - convert_forecast(against_usd, exchange_rate))
    return add_currency_symbol(local_number(f"{round_forecast(float(gap)):,f}"), currency_code) if gap else ""


def convert_forecast(usd: float, exchange_rate: Decimal) -> Decimal:
    """Return the dollars as shown times the rate, so that a reader can check the conversion."""
    shown_usd = round_forecast(usd)
    amount = float(shown_usd * exchange_rate)
    places = 0 if shown_usd >= WHOLE_FORECASTS_FROM else count_money_places(amount)
    return _round_half_up(amount, places)


def add_currency_symbol(digits: str, currency_code: str) -> str:
    symbol = get_currency_symbol(currency_code, locale=reader.get().language)
    if symbol[-1].isalpha():  # A currency with no symbol goes by its code.
        return f"{symbol} {digits}"
    return _("%(symbol)s%(amount)s", symbol=symbol, amount=digits)


def count_money_places(amount: float) -> int:
    """Count the places that two significant digits need, without trailing zeros. There are at least two."""
    exponent = Decimal(str(amount)).adjusted()  # Of its first digit: -2 for 0.0123.
    rounded = _round_half_up(amount, places=max(2, 1 - exponent))
    decimals = f"{rounded:f}".partition(".")[2]
    return max(2, len(decimals.rstrip("0")))


def round_forecast(amount: float) -> Decimal:
    is_large = _round_half_up(amount, places=2) >= WHOLE_FORECASTS_FROM
    return _round_half_up(amount, places=0 if is_large else count_money_places(amount))


def rough_dollars(usd: float) -> str:
    """Format a forecast to two significant digits: "$1,200"."""
    rough = float(f"{usd:.2g}")
    return dollars(rough) if rough < 10 else _("$%(amount)s", amount=count(round(rough)))


def rate(given: Decimal | str) -> str:
    """Format a price per million tokens. Every digit is shown, since a rate is given rather than measured."""
    return _("$%(amount)s", amount=exact_money(Decimal(given)))


def exact_money(amount: Decimal) -> str:
    """Format an amount with no symbol, with every digit that it has, and at least two places: "5.40", "0.075"."""
    decimals = f"{amount.normalize():f}".partition(".")[2]
    return local_number(f"{amount:,.{max(2, len(decimals))}f}")


def duration(seconds: float | None) -> str:
    """Format a length of time: "0.25 s", "8.9 s", "2 min 5 s" or "1 h 10 min"."""
    if seconds is None:
        return DASH
    # The thresholds are where rounding would give "60.0" and "1.00".
    if seconds < 59.95:
        digits = f"{seconds:.2f}" if seconds < 0.995 else f"{seconds:.1f}"
        return _("%(seconds)s s", seconds=local_number(digits))
    minutes, remaining_seconds = divmod(round(seconds), 60)
    if minutes < 60:
        return _("%(minutes)s min %(seconds)s s", minutes=minutes, seconds=remaining_seconds)
    return _("%(hours)s h %(minutes)s min", hours=minutes // 60, minutes=minutes % 60)


def _round_outwards(ends: tuple[float, float]) -> tuple[Decimal, Decimal]:
    """Return an interval's ends as percentages to one place, with the low end rounded down and the high end up."""
    low, high = ends
    return (
        (Decimal(str(low)) * 100).quantize(Decimal("0.1"), ROUND_FLOOR),
        (Decimal(str(high)) * 100).quantize(Decimal("0.1"), ROUND_CEILING),
    )


def _format_signed(number: Decimal) -> str:
    return local_number(f"{number:+}".replace("-", "−") if number else "0.0")


def _round_half_up(amount: float, places: int) -> Decimal:
    return Decimal(str(amount)).quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


def day(iso_time: str) -> str:
    """Format the date of a moment, in the reader's time zone and language."""
    local, _zone = local_time(datetime.fromisoformat(iso_time))
    return calendar_day(local.date())


def calendar_day(value: date) -> str:
    # NOTE: A date pattern of Unicode's.
    return format_date(value, _("y-MM-dd"), locale=reader.get().language)


def moment(utc: datetime) -> str:
    """Format a time in the reader's language and time zone."""
    local, zone = local_time(utc)
    # NOTE: A date pattern of Unicode's.
    pattern = _("d MMM y, HH:mm")
    return f"{format_datetime(local, pattern, locale=reader.get().language)} {zone}"
