"""Graders decide whether an answer is right. A plugin needs only the names exported here."""

from graders.contract import (
    Check,
    Example,
    Flag,
    Grade,
    Grader,
    GraderError,
    Option,
    Probe,
    Question,
    Submission,
    ToolCall,
)

__all__ = [
    "Check",
    "Example",
    "Flag",
    "Grade",
    "Grader",
    "GraderError",
    "Option",
    "Probe",
    "Question",
    "Submission",
    "ToolCall",
]
