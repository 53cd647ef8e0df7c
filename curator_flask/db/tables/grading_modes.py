"""Who gives a batch's verdicts: its graders, or people."""

from enum import StrEnum


class GradingMode(StrEnum):
    AUTOMATIC = "automatic"
    MANUAL = "manual"
