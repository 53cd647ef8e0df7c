"""Choosing and trying graders, tools in the editor, the audit, calibration and suspect references."""

import json

import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from curator_flask.interpreters.setting_labels import translate_grader_name
from curator_flask.scoring.agreement import Agreement
from tests.support.bench import letters, pick, wait_until
from tests.support.judging import judged, judging, verdict
from tests.support.stored import play_lane, played, store_job
from tests.support.tools import DONE, STEP, calling, cases, turn_of
from tests.support.web.visitor import errors, in_another_tab, status, words


@pytest.fixture
def member(visit):
    return visit("member")


def editor(member, grader=None):
    page = member.follow(member.get("/batches/1/settings"), "Change or try Q1")
    return member.follow(page, translate_grader_name(grader)) if grader else page


def stored_grader(bench):
    return next(iter(json.loads(bench.sql("SELECT graders FROM batches")[0][0]).values()))


def test_graders_options_are_its_form_and_it_is_tried_before_it_is_saved(member, bench, engine):
    store_job(engine, bench.suite(steps=1))
    typed = {"option-locale": "pt_BR", "option-tolerance": "0,05", "reference": "1.000", "answer": "R$ 1000,04"}
    page = member.press(editor(member, "number"), "Try", **typed)
    assert (
        words(page.select_one("#tried"))
        == "✓ Correct BRL 1000.04 is close enough to 1000: it is within the allowed difference."
    )
    assert stored_grader(bench)["name"] == "tolerant"
    member.press(member.press(page, 'Use "Number"'), "Save")
    assert stored_grader(bench)["options"] == {"locale": "pt_BR", "tolerance": 0.05}
    assert bench.sql("SELECT version FROM batches") == [(2,)]
    assert "changed while you were editing" in errors(member.press(page, 'Use "Number"', **{"option-locale": "en"}))[""]


@pytest.mark.parametrize(
    ("grader", "typed", "field", "message"),
    [
        ("number", {"option-tolerance": "-1"}, "option-tolerance", "zero or more"),
        ("exact", {"option-extract": "("}, "option-extract", "not a valid regular expression"),
        ("json_schema", {"option-schema": "{"}, "option-schema", "not JSON"),
        ("json_schema", {"option-schema": "[]"}, "option-schema", "one JSON object"),
        ("judge", {"option-rubric": "Short."}, "option-model", "cannot be blank"),
        ("exact", {"gate-0-name": "g"}, "gate-0-value", "needs a name, and what it checks"),
        (
            "exact",
            {"gate-0-name": "g", "gate-0-kind": "json_schema", "gate-0-value": "1"},
            "gate-0-value",
            "JSON object",
        ),
    ],
)
def test_unusable_option_is_refused_at_its_field(member, bench, engine, grader, typed, field, message):
    store_job(engine, bench.suite(steps=1))
    assert (
        message
        in errors(member.press(editor(member, grader), f'Use "{translate_grader_name(grader)}"', **typed))[field]
    )


def test_each_grader_is_offered_by_a_plain_name_with_an_explanation(member, bench, engine):
    store_job(engine, bench.suite(steps=1))
    offers = editor(member, "tolerant").select("#graders nav > div")
    explanations = {words(offer.a): words(offer.select_one(".hint")) for offer in offers if offer.select(".hint")}
    assert len(explanations) == 13
    assert explanations["Fits a JSON schema"].endswith("It needs no reference.")


def test_judge_is_chosen_tried_and_priced_before_a_start(member, bench, engine):
    store_job(engine, bench.suite(steps=1, models=["one", "umpire"]))
    judging(bench, lambda request: verdict("incorrect"))
    page = member.press(
        editor(member, "judge"), "Try", **{"option-model": "2", "option-rubric": "Short.", "answer": "Long"}
    )
    assert words(page.select_one("#tried")) == "✗ Incorrect Because. The judge cost about $0.001."
    member.press(page, 'Use "AI judge"')
    page = member.get("/batches/1/run/check?model=1&model=2")
    assert ("Plus 6 calls to a judge" in page.text, "umpire is the judge" in page.text) == (True, True)
    assert words(page.select("tbody tr")[-1]).startswith('umpire, judging "Q1" The documents go to')
    assert "Start 12 calls" in page.text
    bench.sql("DELETE FROM models WHERE id = 2")
    assert "is no longer in Settings" in errors(member.get("/batches/1/run/check?model=1"))[""]


def test_tools_are_edited_tried_and_shown(member, bench):
    bench.provider.script = lambda request: calling("look") if turn_of(request) == 1 else DONE
    bench.run(cases=cases(), steps=[STEP])
    detail = member.get("/jobs/1/steps/1")
    assert words(detail.select_one(".tool-calls")) == 'look {"id": 7} → Row: paid {{x}}'
    assert ("does not match" in detail.text, len(detail.select(".calls tbody tr"))) == (False, 2)
    assert "still those of version 1" in status(member.press("/interpreters/1", "Save"))

    page = member.press(member.press("/interpreters/1", "Remove tool 2 of step 1"), "Add a tool to step 1")
    name, schema, result = (f"steps-0-tools-1-{part}" for part in ("title", "json_schema", "result"))
    for typed, field, message in [
        ({name: "pay now"}, name, "plain letters"),
        ({name: "look"}, name, "Two tools"),
        ({name: "pay", schema: '{"type": "array"}'}, schema, '"type": "object"'),
        ({name: "pay", result: "{{nothing}}"}, "steps-0-instruction", "{{nothing}}"),
    ]:
        assert message in errors(member.press(page, "Save", **typed))[field]
    form = member.press(page, "Save and try", **{name: "close", "steps-0-max_turns": "2"})
    tried = member.press(form, words(form.select("main form button")[-1])).address
    bench.start("supervisor")
    page = wait_until(lambda: "Correct" in (page := member.get(tried)).text and page)
    assert ("look" in words(page.select_one(".tool-calls")), "about $0.002" in page.text) == (True, True)
    assert [tool["function"]["name"] for tool in bench.provider.requests[-1].body["tools"]] == ["look", "close"]


def test_one_mark_does_not_cover_the_same_words_after_other_calls(member, bench):
    bench.provider.script = lambda r: calling("pay" if r.model == "two" else "look") if turn_of(r) == 1 else DONE
    bench.run(cases=cases(), steps=[STEP], models=["one", "two"])
    assert status(member.press("/jobs/1/steps/1", "Correct C")) == "Marked Correct."


@pytest.mark.parametrize(
    ("step", "reference", "message"),
    [
        ({"grader": "number", "options": {"locale": "pt_BR"}}, "1,234.5", "not a number in the Brazilian format"),
        ({"grader": "number", "options": {"tolerance": 50}}, "7", 'The grader accepts this wrong answer: "15"'),
        ({"grader": "regex"}, "a|", "The grader accepts this wrong answer"),
        ({"grader": "outcome"}, {"action": "pay", "must_not": ["pay"]}, "rejects the reference itself"),
        ({"grader": "outcome"}, {"calls": ["pay"]}, "the step has no such tool"),
        (
            {"grader": "json_schema", "options": {"schema": {"required": ["a"]}}},
            {"b": 1},
            "rejects the reference itself",
        ),
        ({"gates": [{"name": "g", "forbid": "123"}]}, "123", "breaks the hard gate"),
        ({"options": {"field": "a[1].b", "allow_extra_fields": True}}, "x", None),
        ({"grader": "one_of"}, '{"a": 1} | b', None),
        ({"grader": "date"}, "01/01/2026", None),
        ({"options": {"any_order": True}}, {"a": [1, 2], "b": None}, None),
    ],
)
def test_audit(member, bench, engine, step, reference, message):
    suite = bench.suite(
        [letters(1, 1)[0] | {"expected": {"Q1": reference}}], [{"name": "Q1", "instruction": "a", **step}]
    )
    store_job(engine, suite)
    assert (message or "No problem found") in words(member.get("/batches/1/audit").select_one("#audit"))
    assert ("The audit found" in member.get("/batches/1/run/check?model=1").text) == bool(message)
    if step.get("grader") == "regex":
        assert bench.result("audit", suite, status=1)["problems"][0]["case"] == "L1"
    assert bench.provider.requests == []


def test_agreement():
    found = Agreement(both_passed=12, lenient=3, strict=1, both_failed=4)
    assert (found.precision, found.recall) == (0.8, 12 / 13)
    assert (found.f1, found.kappa) == pytest.approx((2 / (1 / 0.8 + 13 / 12), cohens_kappa([[12, 3], [1, 4]]).kappa))
    assert (Agreement(both_passed=5).kappa, Agreement(both_failed=5).precision, Agreement().f1) == (None, None, None)


def test_judge_is_calibrated_by_blind_marks_alone_and_only_while_its_rubric_stands(member, bench):
    judging(bench, lambda request: verdict("incorrect" if request.place[0] > 3 else "correct"))
    bench.run(**judged(bench, cases=6))
    [[seen]] = bench.sql("SELECT id FROM step_results WHERE case_position = 6")
    member.press(f"/jobs/1/steps/{seen}", "Correct C")
    page = member.press("/jobs/1/review/calibration", "Mark answers blind")
    for _answer in range(5):
        assert ("Because." in page.text, "Keeps the deadline." in page.text) == (False, True)
        page = member.press(page, "Correct C" if words(page.h1) in ("L1: Q1", "L2: Q1") else "Incorrect I")
    page = member.get("/jobs/1/review/calibration")
    assert [words(each).split()[0] for each in page.select(".headline-figures dd")] == [
        "66.7%",
        "100.0%",
        "80.0%",
        "0.62",
    ]
    assert [words(each.a) for each in page.select(".disagreement")] == ["L3"]
    assert (
        "with people on 4 of 5 answers (kappa 0.62, where 1 is perfect). Mark at least 20" in member.get("/jobs/1").text
    )
    for rubric, marks in (("Keeps the deadline.", 5), ("Is brief.", 0)):
        assert bench.run(**judged(bench, rubric, cases=1))["judges"][0]["marks"] == marks


def test_suspect_reference_is_listed_corrected_and_regraded(member, bench, engine):
    answers = {"a": ["Other", "x", "x", "", "z"], "b": ["other ", "y", True, "", "z"], "c": [True, "w", True, "", "z"]}
    played(bench, engine, answers)
    assert [pick(each, "case", "proposed", "agreeing", "models") for each in bench.result("job", "suspects", 1)] == [
        ("L1", "Other", 2, 3),
        ("L5", "z", 3, 3),
    ]
    member.press("/jobs/1/steps/5", "Incorrect I")
    page = member.follow(member.get("/jobs/1/review"), "List suspect references")
    task = member.press(page, "Correct and regrade").address
    assert "is being regraded" in status(member.press(in_another_tab(page), "Correct and regrade"))
    bench.start("supervisor")
    wait_until(lambda: "3 automatic grades changed" in member.get(task).text)
    assert "No reference is suspect" in member.get("/jobs/1/review/suspects").text
    assert bench.provider.requests == []


@pytest.mark.parametrize(
    ("step", "reference", "answers", "proposed"),
    [
        (
            {"grader": "number", "options": {"locale": "en", "extract": "= (.+)"}},
            "5",
            ["2+4 = 1,000", "So = 1000"],
            "1,000",
        ),
        (
            {"grader": "outcome"},
            '{"a": 1, "must_not": ["x"]}',
            ['{"a": 2, "n": 1}', '{"a": 2}'],
            '{"a": 2, "must_not": ["x"]}',
        ),
        ({"grader": "outcome"}, '{"action": "a", "must_not": ["x"]}', ['{"action": "x"}'] * 2, None),
        ({}, "TRT", ['{"court": "TST"}', "tst"], "TST"),
        ({"grader": "regex"}, "^a", ["b", "b"], None),
        ({"grader": "number"}, "5", ["It is 10"] * 2, None),
    ],
)
def test_what_is_proposed_is_a_reference_for_that_grader(member, bench, engine, step, reference, answers, proposed):
    suite = bench.suite(
        [letters(1, 1)[0] | {"expected": {"Q1": reference}}], [{"name": "Q1", "instruction": "a", **step}], ["a", "b"]
    )
    job = store_job(engine, suite)
    for name, answer in zip("ab", answers, strict=True):
        play_lane(engine, job, name, {(1, 1): answer})
    shown = [each.select(".document")[1].text for each in member.get("/jobs/1/review/suspects").select(".suspect")]
    assert shown == ([proposed] if proposed else [])
    page = member.press("/jobs/1/steps/1", "Use this answer as the reference")
    assert (json.loads(member.client.get("/batches/1/export.jsonl").text)["expected"]["Q1"], bool(errors(page))) == (
        proposed or reference,
        not proposed,
    )
