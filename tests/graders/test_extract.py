"""The option `extract`, which every grader has."""

import pytest

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from graders.support import patterns
from tests.support.grading import graded

PT = {"locale": "pt_BR"}
# This pattern backtracks on this text until its time is up.
RUNAWAY = r"(a|aa)+\1$"
BAIT = "a" * 60 + "!"


@pytest.fixture(autouse=True)
def short_pattern_timeout(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.3)


@pytest.mark.parametrize(
    ("name", "options", "reference", "answer", "correct"),
    [
        ("tolerant", {"extract": "Answer: (.+)|Resposta: (.+)"}, "B", "Resposta: B", True),
        ("tolerant", {"extract": r"is \((\w)\)"}, "B", "It is (A). No, it is (B).", True),
        ("tolerant", {"extract": r"is (\w)"}, "B", "B", False),
        ("tolerant", {"extract": r"is (\w)"}, "B", "<think>it is B</think>Unsure", False),
        ("tolerant", {"extract": "(.*)"}, "B", "Let me see.\nB\n", True),
        ("tolerant", {"extract": RUNAWAY}, "B", BAIT, None),
        ("number", PT | {"extract": r"Total: (.+)"}, "7,5", "2 + 5,5\nTotal: R$ 7,50", True),
    ],
)
def test_grade(name, options, reference, answer, correct):
    result = graded(name, options, reference, answer)
    assert (result.correct, bool(result.reason)) == (correct, True), result.reason


@pytest.mark.parametrize(
    ("name", "options", "field", "words"),
    [
        ("exact", {"extract": "no group"}, "extract", "needs a group"),
        ("exact", {"extract": "(["}, "extract", "not a valid regular expression"),
    ],
)
def test_unusable_option_is_refused_at_its_field(name, options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        create_grader(GraderChoice(name, options))
    assert refusal.value.field == f"option-{field}"
