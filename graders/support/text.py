"""Rewrites texts into the forms in which they are compared, such as without accents or in small letters."""

import json
import re
import unicodedata
from functools import lru_cache

# The zero-width space, the word joiner, the byte order mark and the soft hyphen.
INVISIBLE = "\u200b\u2060\ufeff\u00ad"
SPACES = " \t\n\v\f\r\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
# Unicode files these under punctuation, but 35% is not 35.
MEANINGFUL_SIGNS = "%‰‱"
# Each of these tables puts one character in place of one, so a position in the text stays the same.
PLAIN_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\ufe63\uff0d", "-"))
PLAIN_TYPOGRAPHY = (
    PLAIN_DASHES
    | str.maketrans(dict.fromkeys("‘’‚‛ʼ", "'"))
    | str.maketrans(dict.fromkeys("“”„‟", '"'))
    | str.maketrans({space: " " for space in SPACES if unicodedata.category(space) == "Zs"})
)

_TYPOGRAPHIC = re.compile(f"[{''.join(chr(code) for code in PLAIN_TYPOGRAPHY if code > 127)}]")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# U+0338 is left out: it is the stroke that turns = into ≠.
_ACCENTS = re.compile("[\u0300-\u0337\u0339-\u036f]")
_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}){1,2}|\\["\\/bfnrt]')
# A long run of characters that may be combining marks.
_MANY_MARKS = re.compile(r"[^\w\s\x00-\x7f]{64}")
# The start of a number that opens with punctuation: "-5", "-r$ 5" or ".5".
_SIGNED_OR_FRACTIONAL = re.compile(r"(?:-(?:[a-z]{0,2}[$€£] ?)?[.,]?|(?<![.,])[.,])\d")
_ESCAPED_SIGN = re.compile(r"\\(?=[$%])")


def trim(text: str) -> str:
    """Strip every kind of space and invisible character from both ends."""
    return text.strip(SPACES + INVISIBLE)


def decode_json_escapes(text: str) -> str:
    r"""Decode JSON's escapes wherever they stand, so that `cart\u00e3o` is a word and `\n` is not part of one."""
    return _JSON_ESCAPES.sub(lambda match: str(json.loads(f'"{match[0]}"')), text) if "\\" in text else text


def plain_typography(text: str) -> str:
    """Return the text with plain hyphens, quotes and spaces, and without invisible characters."""
    if text.isascii():
        return text
    return _TYPOGRAPHIC.sub(lambda match: PLAIN_TYPOGRAPHY[ord(match[0])], _INVISIBLE.sub("", text))


def without_markdown_escapes(text: str) -> str:
    """Remove the backslash that Markdown and LaTeX put before a dollar or a percent sign."""
    return _ESCAPED_SIGN.sub("", text)


@lru_cache(maxsize=1000)  # A long list of objects repeats its keys.
def name_key(name: str) -> str:
    """Return a key that is equal for `Final answer`, `final_answer` and `finalAnswer`."""
    return re.sub(r"[\W_]+", "", without_accents(normalise(name)))


def name_words(name: str) -> str:
    """Split a name such as `notTaken` or `not_taken` into plain words."""
    return without_accents(normalise(re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name)))


def normalise(text: str) -> str:
    """Return a form that ignores Unicode composition, letter case, typography, invisible characters and spacing."""
    if not text.isascii():
        # Normalising is quadratic in a run of combining marks; U+034F breaks such a run (UAX #15, section 13).
        text = _MANY_MARKS.sub("\\g<0>\u034f", plain_typography(text))
    text = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())
    words_by_line = map(str.split, text.splitlines())
    return "\n".join(" ".join(words) for words in words_by_line if words)


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare).replace("ª", "a").replace("º", "o")


def without_edge_punctuation(text: str) -> str:
    """Strip punctuation from both ends, except where it is content, as in `-5`, `.5`, `O-` and `C#`."""
    edge = "".join(_punctuation_in(text)) + " \n"
    start = len(text) - len(text.lstrip(edge))
    number = _SIGNED_OR_FRACTIONAL.search(text, max(0, start - 2), start + 6)
    if number and number.start() < start:
        start = number.start()
    end = len(text.rstrip(edge.replace("#", "")))
    # One hyphen at the end is a sign. Two are a dash.
    if text[end : end + 1] == "-" and text[end : end + 2] != "--":
        end += 1
    return text[start:end] or text


def without_punctuation(text: str, replacement: str) -> str:
    """Replace each punctuation mark, and normalise. A text that is all punctuation is returned as it is."""
    marks = _punctuation_in(text) | set(MEANINGFUL_SIGNS + "~")
    return normalise(text.translate(dict.fromkeys(map(ord, marks), replacement))) or text


def _punctuation_in(text: str) -> set[str]:
    marks = {character for character in set(text) if unicodedata.category(character)[0] == "P" or character == "`"}
    return marks - set(MEANINGFUL_SIGNS)
