"""Says who grades a batch's answers: its graders, or people."""

from enum import StrEnum


class GradingMode(StrEnum):
    AUTOMATIC = "automatic"
    MANUAL = "manual"
