"""Writes a number as one section of a format code shows it. The sign is the caller's."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import dropwhile, takewhile
from typing import NamedTuple

from curator_flask.sheets.excel.format_codes import Token

PADDING = {"0": "0", "#": "", "?": " "}
ROOMY = Context(prec=1000, rounding=ROUND_HALF_UP)


class Marks(NamedTuple):
    decimal: str
    group: str


def write(number: Decimal, tokens: list[Token], marks: Marks) -> str:
    codes = [token.code for token in tokens]
    if "general" in codes:
        plain = f"{number:f}" if number.adjusted() > -10 else f"{number:E}"
        return "".join(plain.replace(".", marks.decimal) if code == "general" else text for code, text in tokens)
    number = number.scaleb(2 * codes.count("%"))
    for index, code in enumerate(codes):
        if code in ("e+", "e-"):
            return _scientific(number, tokens[:index], tokens[index], tokens[index + 1 :], marks)
        if (
            code == "/"
            and index
            and codes[index - 1] in PADDING
            and (codes[index - 1] != "0" or " " in (text for _, text in tokens[:index]))
        ):
            return _fraction(number, tokens[:index], tokens[index + 1 :], marks)
    return _fixed(number, tokens, marks)


def _fixed(number: Decimal, tokens: list[Token], marks: Marks) -> str:
    whole, decimals = _split(tokens)
    # A comma between digits groups thousands. One after the last digit divides by a thousand.
    places = [index for index, token in enumerate(whole) if token.code in PADDING]
    is_grouped = bool(places) and any(token.code == "," for token in whole[places[0] : places[-1]])
    for part in (whole, decimals or []):
        if _places(part):
            tail = takewhile(lambda token: token.code not in PADDING, reversed(part))
            number = number.scaleb(-3 * sum(token.code == "," for token in tail))
    digits, _, rest = f"{_rounded(number, _places(decimals or [])):f}".partition(".")
    text = _whole(digits.lstrip("0"), whole, marks.group if is_grouped else "")
    if decimals is None:
        return text
    remaining = iter(rest.rstrip("0"))
    shown = (next(remaining, PADDING[code]) if code in PADDING else text for code, text in decimals if code != ",")
    return text + ("" if places else digits.lstrip("0")) + marks.decimal + "".join(shown)


def _whole(digits: str, tokens: list[Token], group: str = "") -> str:
    """Fills the places from the right. The leftmost takes all the digits that are left."""
    parts: list[str] = []
    places, written = _places(tokens), 0
    for code, text in reversed(tokens):
        if code in PADDING:
            places -= 1
            taken, digits = (digits[-1:], digits[:-1]) if places else (digits, "")
            for digit in reversed(taken or PADDING[code]):
                parts.append(digit + (group if written and written % 3 == 0 and digit != " " else ""))
                written += 1
        elif code != ",":
            parts.append(text)
    return "".join(reversed(parts))


def _scientific(number: Decimal, mantissa: list[Token], mark: Token, exponent: list[Token], marks: Marks) -> str:
    whole, decimals = _split(mantissa)
    step = max(1, _places(whole))  # ##0.0E+0 keeps its exponent to multiples of three.
    power = number.adjusted() // step * step if number else 0
    if _rounded(number.scaleb(-power), _places(decimals or [])) >= 10**step:
        power += step
    sign = "-" if power < 0 else "+" if mark.code == "e+" else ""
    return f"{_fixed(number.scaleb(-power), mantissa, marks)}{mark.text[0]}{sign}{_whole(str(abs(power)), exponent)}"


def _fraction(number: Decimal, before: list[Token], after: list[Token], marks: Marks) -> str:
    whole = list(dropwhile(lambda token: token.code in PADDING, reversed(before)))[::-1]
    below = "".join(text for _, text in takewhile(lambda token: token.text.isdecimal() or token.code in PADDING, after))
    if below.isdecimal() and int(below):
        top, bottom = int(_rounded(number * int(below), 0)), int(below)
    else:
        top, bottom = Fraction(number).limit_denominator(10 ** max(1, len(below)) - 1).as_integer_ratio()
    suffix = "".join(text for _, text in after[len(below) :])
    units, top = divmod(top, bottom) if _places(whole) else (0, top)
    if _places(whole) and not top:
        return _whole(str(units), whole) + suffix
    return f"{_fixed(Decimal(units), whole, marks)}{top}/{bottom}{suffix}"


def _split(tokens: list[Token]) -> tuple[list[Token], list[Token] | None]:
    point = next((index for index, token in enumerate(tokens) if token.code == "."), None)
    return (tokens, None) if point is None else (tokens[:point], tokens[point + 1 :])


def _places(tokens: list[Token]) -> int:
    return sum(token.code in PADDING for token in tokens)


def _rounded(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=ROOMY)
