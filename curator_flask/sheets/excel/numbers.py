"""Writes a number as one section of a format code shows it. The sign is the caller's."""

from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from itertools import dropwhile, takewhile
from typing import NamedTuple

from curator_flask.sheets.excel.format_codes import Token

# The placeholders for a digit, and what each shows when the number has no digit for it.
PLACEHOLDERS = {"0": "0", "#": "", "?": " "}
# Rounds as Excel does, with enough precision for any float.
HALF_UP_CONTEXT = Context(prec=1000, rounding=ROUND_HALF_UP)


class NumberMarks(NamedTuple):
    """A locale's decimal mark, and its mark between groups of thousands."""

    decimal: str
    group: str


def format_number(number: Decimal, tokens: list[Token], marks: NumberMarks) -> str:
    """Write a number that is not negative: in the General format, in scientific notation, as a fraction, or fixed."""
    codes = [token.code for token in tokens]
    if "general" in codes:
        plain = f"{number:f}" if number.adjusted() > -10 else f"{number:E}"
        return "".join(plain.replace(".", marks.decimal) if code == "general" else text for code, text in tokens)
    number = number.scaleb(2 * codes.count("%"))
    for index, code in enumerate(codes):
        if code in ("e+", "e-"):
            return _format_scientific(number, tokens[:index], tokens[index], tokens[index + 1 :], marks)
        if code == "/" and _ends_in_numerator(tokens[:index]):
            return _format_fraction(number, tokens[:index], tokens[index + 1 :], marks)
    return _format_fixed(number, tokens, marks)


def _ends_in_numerator(tokens: list[Token]) -> bool:
    """Return whether a slash after these tokens makes a fraction, as in # ?/?, and is not just text, as in 000/00."""
    if not tokens or tokens[-1].code not in PLACEHOLDERS:
        return False
    return tokens[-1].code != "0" or any(token.text == " " for token in tokens)


def _format_fixed(number: Decimal, tokens: list[Token], marks: NumberMarks) -> str:
    """Write a number in a format such as #,##0.00."""
    integer_tokens, decimal_tokens = _split_at_point(tokens)
    for part in (integer_tokens, decimal_tokens or []):
        if _count_placeholders(part):
            number = number.scaleb(-3 * _count_scaling_commas(part))
    rounded = _round(number, _count_placeholders(decimal_tokens or []))
    integer_digits, _point, decimal_digits = f"{rounded:f}".partition(".")
    integer_digits = integer_digits.lstrip("0")

    group_mark = marks.group if _groups_thousands(integer_tokens) else ""
    integer_text = _fill_integer(integer_digits, integer_tokens, group_mark)
    if decimal_tokens is None:
        return integer_text
    if not _count_placeholders(integer_tokens):  # A format such as .00 still shows the digits before the point.
        integer_text += integer_digits
    return integer_text + marks.decimal + _fill_decimals(decimal_digits.rstrip("0"), decimal_tokens)


def _groups_thousands(integer_tokens: list[Token]) -> bool:
    """Return whether there is a comma between two placeholders."""
    positions = [index for index, token in enumerate(integer_tokens) if token.code in PLACEHOLDERS]
    return bool(positions) and any(token.code == "," for token in integer_tokens[positions[0] : positions[-1]])


def _count_scaling_commas(tokens: list[Token]) -> int:
    """Count the commas after the last placeholder. Each divides the number by a thousand."""
    trailing_tokens = takewhile(lambda token: token.code not in PLACEHOLDERS, reversed(tokens))
    return sum(1 for token in trailing_tokens if token.code == ",")


def _fill_integer(digits: str, tokens: list[Token], group_mark: str = "") -> str:
    """Put digits into the placeholders from the right. The leftmost placeholder takes all the digits that are left."""
    reversed_parts: list[str] = []
    placeholders_left = _count_placeholders(tokens)
    digits_written = 0
    for code, text in reversed(tokens):
        if code in PLACEHOLDERS:
            placeholders_left -= 1
            cut = -1 if placeholders_left else 0
            next_digits = digits[cut:]
            digits = digits[:cut]
            for digit in reversed(next_digits or PLACEHOLDERS[code]):
                ends_a_group = digits_written > 0 and digits_written % 3 == 0 and digit != " "
                reversed_parts.append(digit + group_mark if ends_a_group else digit)
                digits_written += 1
        elif code != ",":
            reversed_parts.append(text)
    return "".join(reversed(reversed_parts))


def _fill_decimals(digits: str, tokens: list[Token]) -> str:
    """Put digits into the placeholders from the left."""
    remaining_digits = iter(digits)
    parts = []
    for code, text in tokens:
        if code in PLACEHOLDERS:
            parts.append(next(remaining_digits, PLACEHOLDERS[code]))
        elif code != ",":
            parts.append(text)
    return "".join(parts)


def _format_scientific(
    number: Decimal, mantissa_tokens: list[Token], e_token: Token, exponent_tokens: list[Token], marks: NumberMarks
) -> str:
    """Write a number in a format such as 0.00E+00."""
    integer_tokens, decimal_tokens = _split_at_point(mantissa_tokens)
    step = max(1, _count_placeholders(integer_tokens))  # ##0.0E+0 keeps its exponent to multiples of three.
    exponent = number.adjusted() // step * step if number else 0
    if _round(number.scaleb(-exponent), _count_placeholders(decimal_tokens or [])) >= 10**step:
        exponent += step  # Rounding has carried into another digit.
    plus_sign = "+" if e_token.code == "e+" else ""
    sign = "-" if exponent < 0 else plus_sign
    mantissa_text = _format_fixed(number.scaleb(-exponent), mantissa_tokens, marks)
    exponent_text = _fill_integer(str(abs(exponent)), exponent_tokens)
    return f"{mantissa_text}{e_token.text[0]}{sign}{exponent_text}"


def _format_fraction(number: Decimal, before_slash: list[Token], after_slash: list[Token], marks: NumberMarks) -> str:
    """Write a number in a format such as # ??/?? or ?/8."""
    # The placeholders just before the slash are the numerator's. What comes before them is for the whole units.
    integer_tokens = list(dropwhile(lambda token: token.code in PLACEHOLDERS, reversed(before_slash)))[::-1]
    denominator_tokens = takewhile(lambda token: token.text.isdecimal() or token.code in PLACEHOLDERS, after_slash)
    denominator_code = "".join(token.text for token in denominator_tokens)
    suffix = "".join(token.text for token in after_slash[len(denominator_code) :])

    if denominator_code.isdecimal() and int(denominator_code):
        denominator = int(denominator_code)
        numerator = int(_round(number * denominator, 0))
    else:
        max_denominator = 10 ** max(1, len(denominator_code)) - 1
        numerator, denominator = Fraction(number).limit_denominator(max_denominator).as_integer_ratio()
    units = 0
    if _count_placeholders(integer_tokens):
        units, numerator = divmod(numerator, denominator)
        if numerator == 0:
            return _fill_integer(str(units), integer_tokens) + suffix
    return f"{_format_fixed(Decimal(units), integer_tokens, marks)}{numerator}/{denominator}{suffix}"


def _split_at_point(tokens: list[Token]) -> tuple[list[Token], list[Token] | None]:
    """Return the tokens before the decimal point and those after it, which are None if there is no point."""
    for index, token in enumerate(tokens):
        if token.code == ".":
            return tokens[:index], tokens[index + 1 :]
    return tokens, None


def _count_placeholders(tokens: list[Token]) -> int:
    return sum(1 for token in tokens if token.code in PLACEHOLDERS)


def _round(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=HALF_UP_CONTEXT)
