"""The forms in which two texts are compared."""

import json
import re
import unicodedata

INVISIBLE = "\u200b\u2060\ufeff\u00ad"
SPACES = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# Unicode files these under punctuation, but 35% is not 35.
MEANINGFUL = "%‰‱"

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# U+0338 is left out: it is the stroke that turns = into ≠.
_ACCENTS = re.compile("[\u0300-\u0337\u0339-\u036f]")
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}){1,2}|\\["\\/bfnrt]')
_MANY_MARKS = re.compile(r"[^\w\s\x00-\x7f]{64}")
_SIGNED_OR_FRACTIONAL = re.compile(r"(?:[-\u2010-\u2013](?:[a-z]{0,2}[$€£] ?)?[.,]?|(?<![.,])[.,])\d")


def trim(text: str) -> str:
    return text.strip(SPACES + INVISIBLE)


def unescaped(text: str) -> str:
    """With JSON's escapes read, wherever they stand: `cart\\u00e3o` is a word, and `\\n` is not part of the next."""
    return _ESCAPES.sub(lambda found: str(json.loads(f'"{found[0]}"')), text) if "\\" in text else text


def normalise(text: str) -> str:
    """Equal for texts that differ only in Unicode form, letter case, invisible characters or spacing."""
    if not text.isascii():
        # Normalising is quadratic in a run of combining marks; U+034F breaks such a run (UAX #15, section 13).
        text = _MANY_MARKS.sub("\\g<0>\u034f", _INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    return "\n".join(" ".join(words) for line in text.splitlines() if (words := line.split()))


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).replace("ª", "a").replace("º", "o")


def without_edge_punctuation(text: str) -> str:
    """Keeps a number's sign and leading decimal mark, and a text that is nothing but punctuation."""
    edge = "".join(_punctuation_in(text)) + " \n"
    start = len(text) - len(text.lstrip(edge))
    number = _SIGNED_OR_FRACTIONAL.search(text, max(0, start - 2), start + 6)
    if number and number.start() < start:
        start = number.start()
    return text[start:].rstrip(edge.replace("#", "")) or text  # C# is not C.


def without_punctuation(text: str, replacement: str) -> str:
    marks = _punctuation_in(text) | set(MEANINGFUL + "~")
    return normalise(text.translate(dict.fromkeys(map(ord, marks), replacement))) or text


def _punctuation_in(text: str) -> set[str]:
    found = {character for character in set(text) if unicodedata.category(character)[0] == "P" or character == "`"}
    return found - set(MEANINGFUL)
