"""What the `judge` grader asks, and how it reads the reply."""

import pytest

from curator_flask.db.records.graders import GraderChoice
from curator_flask.errors import InputError
from curator_flask.grading.step_grader import create_grader
from tests.support.grading import graded


@pytest.mark.parametrize(
    ("reply", "correct"),
    [
        ('<think>hm</think>```json\n{"reason": "Fine.", "verdict": "Correct"}\n```', True),
        ('{"verdict": "incorrect", "reason": "No deadline."}', False),
        ("correct", None),
        ('I think {"reason": "Fine.", "verdict": "correct"}', None),
        ('{"reason": "", "verdict": "correct"}', None),
        ('{"reason": "Hm.", "verdict": "partly correct"}', None),
        ('{"reason": "Hm.", "verdict": "incorrect", "verdict": "correct"}', None),
        ("", None),
    ],
)
def test_judges_whole_reply_must_be_a_verdict_with_a_reason(reply, correct):
    assert graded("judge", {"model": "m", "rubric": "r"}, "", "x", ask=lambda _question: reply).correct is correct


def test_answer_cannot_close_its_own_block_in_the_judges_prompt():
    asked = []
    for _round in range(2):
        answer = asked[0].prompt.splitlines()[-1] if asked else "x"
        graded("judge", {"model": "m", "rubric": "r"}, "", answer, ask=lambda question: asked.append(question) or "")
    assert asked[1].prompt.count(asked[1].prompt.splitlines()[-1]) == 1


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"model": "m", "rubric": " "}, "rubric", "needs the option"),
    ],
)
def test_unusable_option_is_refused_at_its_field(options, field, words):
    with pytest.raises(InputError, match=words) as refusal:
        create_grader(GraderChoice("judge", options))
    assert refusal.value.field == f"option-{field}"
