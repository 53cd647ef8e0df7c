"""Grades one answer as a lane would."""

import json

from curator_flask.db.records.graders import GraderChoice
from curator_flask.grading import step_grader
from graders import Submission, ToolCall


def graded(name, options, reference, answer, calls=(), gates=(), ask=None, step=None):
    made = tuple(ToolCall(tool, text if isinstance(text, str) else json.dumps(text)) for tool, text in calls)
    texts = (each if isinstance(each, str) else json.dumps(each) for each in (reference, answer))
    return step_grader.grade(
        step_grader.create_grader(GraderChoice(name, options, list(gates)), step), Submission(*texts, made, ask=ask)
    )
