"""Marks the words in which two texts differ."""

import re
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

# Splits "It's 5" into "It", "'", "s", " " and "5".
WORD = re.compile(r"\w+|\s+|.", re.DOTALL)
# Matching can take the square of the length, or more. Beyond this, all between the common ends is marked.
MAX_WORDS = 1500
# Beyond this, nothing is marked.
MAX_CHARACTERS = 200_000


class Piece(NamedTuple):
    """A stretch of a text that either differs from the other text throughout, or does not."""

    text: str
    differs: bool


def mark(left: str, right: str) -> tuple[list[Piece], list[Piece]]:
    """Split each text into the pieces that it shares with the other, and those in which it differs."""
    if max(len(left), len(right)) > MAX_CHARACTERS:
        return unmarked(left, right)
    left_words = WORD.findall(left)
    right_words = WORD.findall(right)
    start = _count_shared_start(left_words, right_words)
    end = _count_shared_start(left_words[start:][::-1], right_words[start:][::-1])
    left_middle = left_words[start : len(left_words) - end]
    right_middle = right_words[start : len(right_words) - end]

    # Every word between the common ends differs, until it is found in the other text.
    left_differs = [False] * start + [True] * len(left_middle) + [False] * end
    right_differs = [False] * start + [True] * len(right_middle) + [False] * end
    if max(len(left_middle), len(right_middle)) <= MAX_WORDS:
        for left_index, right_index, size in SequenceMatcher(None, left_middle, right_middle).get_matching_blocks():
            shared_text = "".join(left_middle[left_index : left_index + size])
            if shared_text.strip():  # A shared space alone would only break a marked passage into stripes.
                left_differs[start + left_index : start + left_index + size] = [False] * size
                right_differs[start + right_index : start + right_index + size] = [False] * size
    return _join_pieces(left_words, left_differs), _join_pieces(right_words, right_differs)


def unmarked(left: str, right: str) -> tuple[list[Piece], list[Piece]]:
    """Return both texts in the form that `mark` does, with nothing marked."""
    left_pieces = [Piece(left, differs=False)] if left else []
    right_pieces = [Piece(right, differs=False)] if right else []
    return left_pieces, right_pieces


def _count_shared_start(left: list[str], right: list[str]) -> int:
    for index, (left_word, right_word) in enumerate(zip(left, right, strict=False)):
        if left_word != right_word:
            return index
    return min(len(left), len(right))


def _join_pieces(words: list[str], word_differs: list[bool]) -> list[Piece]:
    runs = groupby(zip(words, word_differs, strict=True), key=lambda pair: pair[1])
    return [Piece("".join(word for word, _differs in run), differs) for differs, run in runs]
