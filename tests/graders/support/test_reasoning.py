"""Reasoning, in any spelling, is neither graded nor passed down the chain."""

import pytest

from curator_flask.interpreters import tools
from graders.support.unwrapping import drop_reasoning
from tests.support.grading import graded

ANALYSIS = "<|channel|>analysis<|message|>Perhaps ata.<|end|>"


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<Thought>ata?</Thought>\nlaudo", "laudo"),
        ("<reasoning>ata?</reasoning>laudo", "laudo"),
        ("[THINK]ata?[/THINK]laudo", "laudo"),
        ("<seed:think>ata?</seed:think>laudo", "laudo"),
        ("<mm:think>ata?</mm:think>laudo", "laudo"),
        ("ata?</mm:think>laudo", "laudo"),
        ('<think type="a">ata?</think>laudo', "laudo"),
        ("◁think▷ata?◁/think▷laudo", "laudo"),
        ("<|channel>thought\nata?<channel|>laudo", "laudo"),
        ("<|START_THINKING|>ata?<|END_THINKING|><|START_RESPONSE|>laudo<|END_RESPONSE|>", "laudo"),
        ("<think>ata?</think>\n\n<reasoning>no</reasoning> [THINK]hm[/THINK]laudo", "laudo"),
        ("ata?[/THINK]laudo", "laudo"),
        ("ata?</think><think>no</think>laudo", "laudo"),
        ("<think>ata?</think><thought>laudo", ""),
        (f"{ANALYSIS}<|start|>assistant<|channel|>final<|message|>laudo<|return|>", "laudo"),
        (f"<|start|>assistant{ANALYSIS}<|start|>assistant<|channel|>final <|constrain|>json<|message|>{{}}", "{}"),
        ("<|channel|>analysis<|message|>ata?<|channel|>final<|message|>laudo", "laudo"),
        ("Perhaps ata.<|end|><|start|>assistant<|channel|>final<|message|>laudo", "laudo"),
        ("analysisPerhaps ata.assistantfinallaudo", "laudo"),
        (ANALYSIS, ""),
        ("<|channel|>analysis<|message|>Perhaps laudo", ""),
    ],
)
def test_reasoning_is_dropped(text, answer):
    assert drop_reasoning(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        "analysis of the contract",
        '{"reasoning": "</reasoning> <|channel|>final<|message|>"}',
        '<report><reasoning lang="pt">x</reasoning></report>',
        "[Think tank] report",
        "<thınk>odd</thınk>",
    ],
)
def test_other_text_is_kept(text):
    assert drop_reasoning(text) == text


@pytest.mark.parametrize("name", ["contains", "regex"])
def test_search_skips_reasoning_after_the_answer(name):
    assert graded(name, {}, "laudo", "ata <think>or laudo?</think>").correct is False


def test_gates_skip_the_reasoning_of_a_turn_that_called_tools():
    turns = [{"text": "[THINK]Her number is 123.[/THINK]Looking.", "calls": []}]
    assert tools.build_submission("", "Done.", turns).commentary == ("Looking.",)


def test_next_step_receives_no_reasoning(bench):
    bench.provider.script = lambda request: f"{ANALYSIS}<|start|>assistant<|channel|>final<|message|>laudo"
    bench.run(cases=1, steps=2)
    last_request = str(bench.provider.requests[-1].body)
    assert "laudo" in last_request
    assert "Perhaps" not in last_request
