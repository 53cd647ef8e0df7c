"""What a regrade takes from the batch, and what becomes of people's marks."""

from dataclasses import replace

import pytest

from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import step_rows
from curator_flask.review import changed_questions, newer_references, regrading
from tests.support.bench import letters
from tests.support.stored import played, store_job
from tests.support.web.visitor import errors, field_named, words

CORRECT, INCORRECT, UNDO = "Correct C", "Incorrect I", "Undo my last mark U"
STEPS = [{"name": f"Q{n}", "instruction": f"Question {n}: {{{{text}}}}"} for n in (1, 2)]
NEW_QUESTION = STEPS[0] | {"instruction": "On which day was it signed? {{text}}"}


@pytest.fixture
def member(visit):
    return visit("member")


def regrade(engine):
    return regrading.regrade(engine, 1, None, lambda _done: None)


def read(engine, key):
    with database.reading(engine) as session:
        return [step[key] for step in step_rows.iter_step_rows(session, find_job(session, 1))]


def count_newer(engine):
    with database.reading(engine) as session:
        return newer_references.count_cases(session, find_job(session, 1))


def edit_case(member, case_id, **texts):
    page = member.get(f"/batches/1/cases/{case_id}")
    member.press(page, "Save", **{field_named(page, label): text for label, text in texts.items()})


def ask_another_question(bench, engine, **step):
    """Give Q1 a new instruction and new references, and correct Q2's reference in the first case."""
    cases = letters(2, 2)
    for case in cases:
        case["expected"]["Q1"] = "2026-03-01"
    cases[0]["expected"]["Q2"] = "corrected"
    store_job(engine, bench.suite(cases, [NEW_QUESTION | step, STEPS[1]]))


def test_step_with_a_new_question_keeps_its_references_and_grader_while_others_are_corrected(member, bench, engine):
    played(bench, engine, {"one": [True, "corrected", True, True]}, 2)
    ask_another_question(bench, engine, grader="date")
    assert "the case's inputs or the step's question changed too" in member.get("/jobs/1/steps/1").text
    assert count_newer(engine) == 2
    record = regrade(engine)
    assert (record.changed_grades, record.kept_steps, record.kept_cases) == (1, ["Q1"], 0)
    said = bench.curator("job", "regrade", 1).stderr
    assert "0 automatic grades changed. 1 step kept its old references and grader" in said
    assert read(engine, "final_verdict") == [True] * 4
    assert read(engine, "reference")[:2] == ["answer 1 to letter 1", "corrected"]
    assert count_newer(engine) == 0
    assert bench.sql("SELECT count(*) FROM case_revisions WHERE number < 0") == [(2,)]

    edit_case(member, 1, Q2="corrected again")
    assert "2026-03-01" in member.get("/batches/1/cases/1").text
    assert "Edit the case instead" in errors(member.press("/jobs/1/steps/1", "Use this answer as the reference"))[""]


def test_member_can_say_that_a_step_was_only_reworded(member, bench, engine):
    played(bench, engine, {"one": ["2026-03-01", True, True, True]}, 2)
    ask_another_question(bench, engine)
    page = member.get("/jobs/1/regrade")
    [box] = page.select("#same-questions label")
    assert words(box) == "Q1"
    member.press(page, "Regrade", same_question=box.input["value"])
    assert box.input["value"] in bench.sql("SELECT request FROM tasks")[0][0]
    assert 'has no step "Q9"' in bench.curator("job", "regrade", 1, "--same-question", "Q9", status=2).stderr
    assert "kept its old" not in bench.curator("job", "regrade", 1, "--same-question", "q1").stderr
    assert read(engine, "final_verdict") == [True, False, False, True]


def test_question_changes_with_its_words_and_those_it_places_but_not_with_names_or_spacing():
    first = StepDefinition("Kind", "Classify: {{letter}}", key="a")
    second = StepDefinition("Reason", "Why {{Kind}}?", key="b")
    third = StepDefinition("Date", "When?", key="c")

    def hashes(*steps, input_name="letter"):
        return changed_questions.hash_questions(Definition((Input(input_name, key="letter"),), steps))

    def changed(*steps, **names):
        before = hashes(first, second, third)
        return [key for key, value in hashes(*steps, **names).items() if value != before[key]]

    renamed = replace(first, name="Type", instruction="Classify:\n{{ Text }} ", parameters={"temperature": 1})
    assert changed(renamed, replace(second, instruction="Why {{type}}?"), third, input_name="text") == []
    assert changed(replace(first, instruction="Who signed {{letter}}?"), second, third) == ["a", "b"]
    assert changed(first, second, replace(third, system="Give the deadline.")) == ["c"]


def test_marks_that_a_corrected_reference_contradicts_go_back_to_the_queue(member, bench, engine):
    played(bench, engine, {"old": [True, True], "new": ["Lisbon", "x"], "wrong": ["Porto", True]})
    for step_id, button in {1: CORRECT, 3: INCORRECT, 5: INCORRECT, 4: CORRECT}.items():
        member.press(f"/jobs/1/steps/{step_id}", button, reason=f"Reason {step_id}")
    edit_case(member, 1, Q1="Lisbon")
    assert regrade(engine).reopened_marks == 2
    assert read(engine, "manual_grade") == [None, None, False, None, True, None]
    assert read(engine, "final_verdict")[:3] == [False, True, False]
    history = [words(each) for each in member.get("/jobs/1/steps/3").select(".marks li")]
    assert history[0].startswith("Put back in the queue, because the reference changed")
    assert history[1].endswith("Reason 3")

    page, reopened = member.press("/jobs/1/review", "Continue reviewing"), set()
    assert words(page.select_one("#remaining")) == "4 answers left 2 doubtful"
    page = member.press(member.press(page, CORRECT), UNDO)
    assert words(page.select_one("#remaining")) == "4 answers left 2 doubtful"
    for _answer in range(2):
        reopened.add(words(page.select_one("#reopened .reason")))
        page = member.press(page, CORRECT)
    assert reopened == {"Reason 1", "Reason 3"}
    assert regrade(engine).reopened_marks == 0


def test_first_reference_reopens_an_incorrect_mark_on_its_equal_but_no_correct_one(member, bench, engine):
    cases = [{"id": "L1", "input": "A letter."}]
    played(bench, engine, {"a": ["Lisbon"], "b": ["In Lisbon"]}, cases=cases, grading="manual")
    member.press("/jobs/1/steps/1", INCORRECT)
    member.press("/jobs/1/steps/2", CORRECT)
    edit_case(member, 1, Q1="Lisbon")
    regrade(engine)
    assert read(engine, "manual_grade") == [None, True]
    assert bench.result("job", "show", 1)["state"] == "awaiting_review"


def test_newer_references_are_those_that_a_regrade_would_take(member, bench, engine):
    played(bench, engine, {"one": [True] * 10}, 2)
    assert count_newer(engine) == 0
    edit_case(member, 1, Q1="corrected", Q2="corrected")
    edit_case(member, 2, Q2="")
    edit_case(member, 3, text="Another letter.", Q1="Another answer")
    edit_case(member, 4, Tags="urgent")
    assert "The batch has newer references for 2 cases." in member.get("/jobs/1").text
    regrade(engine)
    assert "newer references" not in member.get("/jobs/1").text


def test_marking_a_disagreement_again_does_not_remove_it_from_the_spot_checks(member, bench, engine):
    played(bench, engine, {"one": [True]})

    def agreement():
        return [words(each).partition(".")[0] for each in member.get("/jobs/1/review").select("#spot-checks")]

    member.press(member.press("/jobs/1/review", "Start a spot check"), INCORRECT)
    page = member.press("/jobs/1/steps/1", INCORRECT, reason="A note, added later.")
    assert agreement() == ["The grader agreed on 0 of 1 answer"]
    member.press(member.press(page, UNDO), UNDO)
    assert agreement() == []
