"""Nothing of a case, an instruction, an error or a connection reaches a summary. Each of them holds the marker here."""

import json
import re

import pytest
from bs4 import BeautifulSoup

from tests.support import judging
from tests.support.endpoints import endpoint
from tests.support.provider import refusal
from tests.support.stored import play_lane, played, store_job
from tests.support.web.sharing import share

MARKER = "sigilo"
STEP = {"name": "Q1", "system": "You keep sigilo.", "instruction": "Question 1, sigilo: {{text}}"}
GATE = {"name": "sigilo gate", "forbid": "sigilo-cpf"}


def secret_cases(count, reference=lambda number: f"sigilo reference {number}"):
    return [
        {
            "id": f"sigilo-label-{number}",
            "input": {"text": f"sigilo document, letter {number}", "sigilo_extra": "sigilo extra"},
            "expected": {"Q1": reference(number)},
            "tags": [f"sigilo-tag-{number % 2}"],
        }
        for number in range(1, count + 1)
    ]


def answers(right, of):
    return {(case, 1): f"sigilo reference {case}" if case <= right else "sigilo answer" for case in range(1, of + 1)}


@pytest.fixture
def check(app, bench, visit):
    """Checks a job's link and its file, in both languages, and gives the summary's text.

    The page at `quoted_on` must show the marker, or the job would prove nothing.
    """
    member = visit("member", "sigilo@example.org")

    def check(job=1, quoted_on=""):
        assert MARKER in member.get(f"/jobs/{job}{quoted_on}").main.text
        path = share(member, job, recipient="sigilo recipient")
        texts = []
        for language_code in ("en", "pt_BR"):
            texts.append(app.test_client().get(path, headers={"Accept-Language": language_code}).text)
            bench.curator("job", "export", job, "summary.html", "--language", language_code)
            texts.append((bench.folder / "summary.html").read_text())
        for text in texts:
            assert re.findall(rf".{{0,60}}(?:{MARKER}|127\.0\.0\.1).{{0,60}}", text, re.IGNORECASE) == []
        return " ".join(BeautifulSoup(texts[0], "html.parser").main.text.split())

    return check


@pytest.mark.parametrize(("minimum", "verdict"), [(0.6, "Recommended model a"), (1, "No model qualifies")])
def test_rule_on_a_tag_and_a_choice_of_tags(bench, engine, check, minimum, verdict):
    keys = {"rule": {"tags": {"sigilo-tag-1": {"min_accuracy": minimum}}}, "tags": ["sigilo-tag-1"]}
    job = store_job(engine, bench.suite(secret_cases(20), [STEP], ["a", "b"], **keys))
    for name, right in {"a": 8, "b": 2}.items():
        lane_answers = {(n, 1): f"sigilo reference {2 * n - 1}" if n <= right else "sigilo" for n in range(1, 11)}
        play_lane(engine, job, name, lane_answers)
    text = check()
    assert verdict in text
    assert "For one group of cases – Accuracy: 20.0%, where the rule asks" in text
    assert "Only cases of certain kinds" in text


def test_mix_with_a_wording_and_broken_gates(bench, engine, check):
    variants = [{"name": "short", "steps": {"Q1": {"instruction": "Briefly, sigilo: {{text}}"}}}]
    steps = [STEP | {"gates": [GATE], "model": "a"}]
    job = store_job(engine, bench.suite(secret_cases(4), steps, ["a"], variants=variants, as_configured=True))
    for [name] in bench.sql("SELECT name FROM lanes"):
        play_lane(engine, job, name, answers(3, 4) | {(4, 1): "sigilo-cpf"})
    text = check()
    assert all(part in text for part in ("broke a hard gate once", "Q1: a", 'Another wording of "Q1"'))


def test_errors_of_providers_and_endpoints(bench, check):
    def reply(request):
        if "q" in request.body:
            return {"sigilo": "The answer is somewhere else."}
        if request.model == "locked":
            return refusal(401, "invalid_api_key", "sigilo key")
        if request.place == (2, 1):
            return refusal(400, "bad_request", "sigilo quoted document")
        return {"model": "sigilo-served", "choices": [{"message": {"content": "sigilo reference 1"}}]}

    bench.provider.script = reply
    bench.run(status=1, cases=secret_cases(3), steps=[STEP], models=["flaky", "locked", endpoint(bench)])
    text = check()
    assert all(
        part in text for part in ("locked It failed.", "1 answer is missing.", "another model answered for flaky")
    )


def test_judges_rubric_reasons_and_failures(bench, check):
    def reply(request):
        if request.model != "umpire":
            return "sigilo answer"
        if "letter 2" in json.dumps(request.body):
            return refusal(400, "bad_request", "sigilo quoted answer")
        return json.dumps({"reason": "sigilo reason", "verdict": "correct"})

    bench.provider.script = reply
    bench.run(status=1, **judging.judged(bench, "sigilo rubric", cases=secret_cases(3)))
    assert 'A model graded the step "Q1". People have checked too few' in check()


def test_fields_and_the_keys_of_answers(bench, engine, check):
    step = STEP | {"fields": {"sigilo_name": {}, "sigilo_sum": {}}}
    cases = secret_cases(12, lambda number: {"sigilo_name": f"sigilo {number}", "sigilo_sum": "7"})
    job = store_job(engine, bench.suite(cases, [step], rule={"fields": {"Q1.sigilo_sum": {"min_accuracy": 0.5}}}))
    given = {(case, 1): json.dumps({"sigilo_name": f"sigilo {case}", "sigilo_key": "7"}) for case in range(1, 13)}
    play_lane(engine, job, "one", given)
    text = check()
    assert "For one field of the answer – Accuracy: 0.0%" in text
    assert "1 expected field is in no answer" in text


def test_screening_by_a_rule_on_a_tag(bench, check):
    bench.provider.script = lambda request: f"sigilo reference {request.place[0] if request.model == 'a' else 0}"
    rule = {"tags": {"sigilo-tag-1": {"min_accuracy": 0.8}}}
    bench.run(cases=secret_cases(120), steps=[STEP], models=["a", "b"], rule=rule, screen=True)
    assert "b Dropped after" in check()


def test_baseline_with_other_cases_references_instructions_and_gates(bench, engine, check):
    play_lane(engine, store_job(engine, bench.suite(secret_cases(6), [STEP])), "one", answers(6, 6))
    cases = secret_cases(7)
    cases[0]["input"]["text"] = "another sigilo document"
    cases[1]["expected"]["Q1"] = "another sigilo reference"
    step = STEP | {"instruction": "Reworded, sigilo: {{text}}", "gates": [GATE]}
    job = store_job(engine, bench.suite(cases, [step], ["one", "new"]))
    for name in ("one", "new"):
        play_lane(engine, job, name, answers(5, 7) | {(6, 1): "sigilo-cpf"})
    bench.sql("UPDATE jobs SET rerun_of_id = 1 WHERE id = 2")
    text = check(2, quoted_on="/compare")
    assert "Several things changed at once: the cases, the instructions and the grading." in text
    assert "Only 4 of the baseline's 6 answers could be compared. Broken hard gates: 0 before, and 1 now." in text
    assert "Not in the baseline: new." in text


def test_names_stay_text(app, bench, engine, visit):
    name = '<img src=x> "&amp; %(x)s'
    for _ in range(2):
        played(bench, engine, {name: [True, True], f"{name}2": [True, "no"]}, name=f"</title>{name}")
    bench.curator("job", "export", 2, "summary.html")
    for text in (app.test_client().get(share(visit("member"), 2)).text, (bench.folder / "summary.html").read_text()):
        page = BeautifulSoup(text, "html.parser")
        assert (page.select("img"), page.select_one(".chosen-name").text, page.h1.text) == ([], name, f"</title>{name}")
        assert page.select_one("#alternative strong").text == f"{name}2"
