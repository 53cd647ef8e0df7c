"""Grades one answer as a lane would."""

import json

from curator_flask.db.records.graders import GraderChoice
from curator_flask.grading import step_grader
from graders import Submission, ToolCall


def graded(name, options, reference, answer, calls=(), gates=(), ask=None, step=None):
    """Return the named grader's grade of an answer. `calls` has a tool's name and its arguments for each call."""
    grader = step_grader.create_grader(GraderChoice(name, options, list(gates)), step)
    tool_calls = tuple(ToolCall(tool, _to_text(arguments)) for tool, arguments in calls)
    return step_grader.grade(grader, Submission(_to_text(reference), _to_text(answer), tool_calls, ask=ask))


def _to_text(value):
    return value if isinstance(value, str) else json.dumps(value)
