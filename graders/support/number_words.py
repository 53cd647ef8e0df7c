"""Reads a number that is spelt out in English or Portuguese, as in `15 (quinze) dias`."""

import re
from decimal import Decimal

from graders.support.text import without_accents

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen",
    "zero um dois tres quatro cinco seis sete oito nove dez onze doze treze quatorze quinze dezesseis dezessete"
    " dezoito dezenove",
)
_TENS = (
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "vinte trinta quarenta cinquenta sessenta setenta oitenta noventa",
)
# The stems of the Portuguese words for 200 to 900, which end in "os" or "as".
_HUNDREDS = "duzent trezent quatrocent quinhent seiscent setecent oitocent novecent"
# Each word that adds to a number, without accents.
VALUES = {
    **{word: value for words in _UNITS for value, word in enumerate(words.split())},
    **{word: 10 * value for words in _TENS for value, word in enumerate(words.split(), 2)},
    **{stem + end: 100 * value for value, stem in enumerate(_HUNDREDS.split(), 2) for end in ("os", "as")},
    "uma": 1,
    "hum": 1,
    "duas": 2,
    "catorze": 14,
    "cem": 100,
    "cento": 100,
}
# Each word that multiplies what comes before it.
SCALES = {
    **dict.fromkeys(("mil", "thousand"), 10**3),
    **dict.fromkeys(("milhao", "milhoes", "million", "millions"), 10**6),
    **dict.fromkeys(("bilhao", "bilhoes", "billion", "billions"), 10**9),
    **dict.fromkeys(("trilhao", "trilhoes", "trillion", "trillions"), 10**12),
}
# Words that add nothing, as in "a hundred and one".
LINKS = ("e", "de", "and", "a")
MONEY = ("real", "reais", "dolar", "dolares", "dollar", "dollars", "euro", "euros")
CENTS = ("centavo", "centavos", "cent", "cents")


def read_words(text: str) -> Decimal | None:
    """Return the value that the whole text spells, or None. The text is in small letters."""
    words = re.findall(r"[^\s,-]+", re.sub(r"por cento|per ?cent", "", without_accents(text)))
    if not any(word in VALUES or word in SCALES or word == "hundred" for word in words):
        return None
    settled = Decimal(0)  # What a word such as "dollars" or "cents" has closed.
    total = 0  # What a scale such as "thousand" has closed since then.
    group = 0  # What has come since the last scale.
    for word in words:
        if word in VALUES:
            group += VALUES[word]
        elif word == "hundred":
            group = (group or 1) * 100
        elif word in SCALES:
            total += (group or 1) * SCALES[word]
            group = 0
        elif word in MONEY or word in CENTS:
            settled += Decimal(total + group) / (100 if word in CENTS else 1)
            total = 0
            group = 0
        elif word not in LINKS:
            return None
    return settled + total + group
