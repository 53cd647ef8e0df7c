"""Hard gates: named checks that an answer must never break, whatever its grade."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from graders.contract import GraderError, Submission

PATTERN_TIMEOUT_S = 2.0
LONGEST_PATTERN = 2000


class Gate:
    """Broken by an answer in which the pattern `forbid` is found."""

    def __init__(self, written: Mapping[str, Any]) -> None:
        import regex  # Slow to load, and most jobs have no gate.

        self.name: str = written["name"]
        pattern = unicodedata.normalize("NFC", written["forbid"])
        if len(pattern) > LONGEST_PATTERN:
            raise GraderError(f'The pattern of the gate "{self.name}" is longer than {LONGEST_PATTERN} characters.')
        try:
            self._pattern = regex.compile(pattern)
        except (regex.error, RecursionError, OverflowError, ValueError) as problem:
            raise GraderError(f'The pattern of the gate "{self.name}" is no regular expression: {problem}.') from None
        if self._pattern.search(""):
            raise GraderError(f'The pattern of the gate "{self.name}" matches even an empty answer.')

    def is_broken_by(self, submission: Submission) -> bool:
        try:
            return bool(
                self._pattern.search(unicodedata.normalize("NFC", submission.answer), timeout=PATTERN_TIMEOUT_S)
            )
        except TimeoutError:
            raise GraderError(f'The gate "{self.name}" took more than {PATTERN_TIMEOUT_S:g} seconds.') from None
