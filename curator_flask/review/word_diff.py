"""Marks the words in which two texts differ."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
# Matching can take the square of the length, or more. Beyond this, all between the common ends is marked.
MAX_WORDS = 1500
MAX_CHARACTERS = 200_000


class Piece(NamedTuple):
    text: str
    differs: bool


def mark(left: str, right: str) -> tuple[list[Piece], list[Piece]]:
    if max(len(left), len(right)) > MAX_CHARACTERS:
        return unmarked(left, right)
    sides = [WORD.findall(left), WORD.findall(right)]
    start = _shared_start(*sides)
    end = _shared_start(*(side[start:][::-1] for side in sides))
    middles = [side[start : len(side) - end] for side in sides]
    differs = [[start <= index < len(side) - end for index in range(len(side))] for side in sides]
    if max(map(len, middles)) <= MAX_WORDS:
        for *places, size in SequenceMatcher(None, middles[0], middles[1]).get_matching_blocks():
            if "".join(middles[0][places[0] : places[0] + size]).strip():  # A shared space alone would only stripe.
                for flags, place in zip(differs, places, strict=True):
                    flags[start + place : start + place + size] = [False] * size
    return _pieces(sides[0], differs[0]), _pieces(sides[1], differs[1])


def _shared_start(left: list[str], right: list[str]) -> int:
    unequal = (index for index, (one, other) in enumerate(zip(left, right, strict=False)) if one != other)
    return next(unequal, min(len(left), len(right)))


def _pieces(words: list[str], differs: list[bool]) -> list[Piece]:
    runs = groupby(zip(words, differs, strict=True), key=lambda pair: pair[1])
    return [Piece("".join(word for word, _ in run), flag) for flag, run in runs]


def unmarked(left: str, right: str) -> tuple[list[Piece], list[Piece]]:
    return _pieces([left], [False]) if left else [], _pieces([right], [False]) if right else []
