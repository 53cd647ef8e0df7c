import pytest

from curator_flask.db import database
from curator_flask.errors import InputError
from curator_flask.jobs.lookup import find_job
from curator_flask.reports import result_json
from curator_flask.results import job_result
from curator_flask.review import regrading
from tests.support.bench import by_name, letters, pick
from tests.support.stored import play_lane, played
from tests.support.web.analyst import exported
from tests.support.web.visitor import errors, field_named, in_another_tab, status, words

CORRECT, INCORRECT, SKIP, UNDO = "Correct C", "Incorrect I", "Skip S", "Undo my last mark U"
ANSWERS = {"alpha": [True, True, "no", "nor", True, "x"], "omega": [True, True, "no", True, True, None]}


@pytest.fixture
def reviewer(visit, bench, engine):
    played(bench, engine, ANSWERS, 2, grading="manual")
    return visit("reviewer")


@pytest.fixture
def result(engine):
    def result(job=1):
        with database.reading(engine) as session:
            return result_json.result_to_json(job_result.load_result(session, find_job(session, job)))

    return result


def counts(result):
    return {name: pick(model, "correct", "graded") for name, model in by_name(result).items()}


def shown(page):
    return words(page.h1), page.select(".pair .document")[1].text


def begin(visitor):
    return visitor.press("/jobs/1/review", "Start reviewing")


def regrade(engine):
    record = regrading.regrade(engine, 1, None, lambda _: None)
    return record.changed_grades, record.kept_cases


def test_queue_gives_doubtful_steps_first_blind_and_marks_identical_answers_together(reviewer, result):
    assert pick(result(), "state", "accuracy_pending", "provisional") == ("awaiting_review", True, True)
    assert [model["accuracy"] for model in result()["models"]] == [None, None]
    page, seen = begin(reviewer), []
    assert words(page.select_one("#remaining")) == "11 answers left 4 doubtful"
    while page.select(".verdicts"):
        assert not any(name in str(page) for name in ANSWERS)
        seen.append(shown(page))
        page = reviewer.press(page, INCORRECT if seen[-1][1] in ("no", "x") else CORRECT)
    assert seen[:3] == [("L2: Q1", "no"), ("L2: Q2", "nor"), ("L3: Q2", "x")]
    assert [title for title, _ in seen[3:]] == ["L1: Q1", "L1: Q2", "L2: Q2", "L3: Q1"]
    assert (result()["state"], counts(result())) == ("completed", {"alpha": (4, 6), "omega": (4, 5)})


def test_skipping_opting_out_and_undoing(reviewer, bench):
    first = begin(reviewer)
    assert shown(reviewer.press(first, SKIP)) == ("L2: Q2", "nor")
    page = reviewer.press(first, INCORRECT, alone="y", reason="why", failure_label="wrong tool")
    assert bench.sql("SELECT count(marked) FROM step_results") == [(1,)]
    assert shown(page) == shown(first)
    page = reviewer.press(reviewer.press(page, SKIP), CORRECT)
    assert shown(reviewer.press(page, UNDO)) == ("L2: Q2", "nor")
    assert "undone already" in status(reviewer.press(in_another_tab(page), UNDO))
    reviewer.press(reviewer.press(first.address, CORRECT), UNDO)
    assert words(reviewer.get(first.address).select_one(".note")).startswith(
        "✗ Incorrect Used the wrong tool reviewer@example.org"
    )
    assert bench.sql("SELECT count(marked) FROM step_results UNION ALL SELECT count(*) FROM marks") == [(1,), (7,)]


def test_failure_labels_have_plain_names_and_explanations_and_keep_their_stored_values(reviewer):
    page = begin(reviewer)
    assert words(page.select_one("option[value='fabricated fact']")) == "Invented a fact"
    assert "Invented a fact: The answer states something that has no source." in words(page)


def test_two_reviewers_get_different_cases_and_never_overwrite_unknowingly(reviewer, visit, bench):
    other = visit("reviewer", "other@example.org")
    mine, theirs = begin(reviewer), begin(other)
    assert (shown(mine)[0], shown(theirs)[0]) == ("L2: Q1", "L3: Q2")
    same = other.get(mine.address)
    assert [status(reviewer.press(in_another_tab(mine), CORRECT)) for _ in range(2)] == [
        "Marked 2 identical answers Correct.",
        "That mark had been saved already.",
    ]
    refused = other.press(same, INCORRECT, reason="my reason")
    assert "reviewer@example.org has marked this Correct" in errors(refused)[""]
    assert bench.sql("SELECT correct FROM marks") == [(1,), (1,)]
    other.press(refused, INCORRECT)
    assert bench.sql("SELECT correct, reason FROM marks ORDER BY id")[2:] == [(0, "my reason")] * 2


@pytest.mark.parametrize(("others", "alpha"), [("wrong", (4, 6)), ("ungraded", (4, 4))])
def test_finishing_accepts_passes_asks_about_the_rest_and_new_answers_reopen(
    reviewer, result, bench, engine, others, alpha
):
    stale = reviewer.get("/jobs/1/review/finish")
    reviewer.press(begin(reviewer), CORRECT)
    assert "Choose what" in reviewer.press(stale, "Finish review").text
    page = reviewer.press(stale, "Finish review", others=others)
    assert "counts have changed" in errors(page)[""]
    assert "review was finished with 2" in reviewer.press(page, "Finish review").text
    assert (result()["state"], counts(result())) == ("completed", {"alpha": alpha, "omega": (5, 5)})
    bench.curator("job", "retry", 1)
    assert "opened the review again" not in reviewer.get("/jobs/1").text
    play_lane(engine, 1, "omega", {(3, 2): "late"})
    assert "opened the review again" in reviewer.get("/jobs/1").text
    assert (result()["state"], shown(reviewer.press("/jobs/1/review", "Continue reviewing"))) == (
        "awaiting_review",
        ("L3: Q2", "late"),
    )


def test_marks_survive_retrying_regrading_and_restarting(reviewer, visit, result, bench, engine):
    reviewer.press("/jobs/1/steps/12", INCORRECT)  # The step that errored.
    reviewer.press("/jobs/1/steps/1", INCORRECT)
    reviewer.press("/jobs/1/review/finish", "Finish review", others="wrong")
    before = counts(result())
    assert before == {"alpha": (2, 6), "omega": (3, 6)}
    assert "Nothing to retry" in bench.curator("job", "retry", 1).stderr
    member = visit("member")
    for case, text in ((1, "other"), (2, "no")):
        page = member.get(f"/batches/1/cases/{case}")
        member.press(page, "Save", **{field_named(page, "Q1"): text})
    assert counts(result()) == before
    assert regrade(engine) == (4, 0)
    after = bench.result("job", "show", 1)
    assert (after["state"], counts(after)) == ("awaiting_review", {"alpha": (3, 6), "omega": (4, 6)})
    assert words(reviewer.press("/jobs/1/review", "Continue reviewing").select_one("#remaining")).startswith(
        "2 answers left"
    )
    assert (bench.provider.requests, "Regraded on" in member.get("/jobs/1").text) == ([], True)


def test_regrade_takes_graders_too_but_no_reference_of_an_edited_or_removed_case(visit, bench, engine, result):
    played(bench, engine, {"one": ["answer 1 to letter 1.", True, True]})
    member = visit("member")
    page = member.follow(member.get("/batches/1/settings"), "Change or try Q1")
    member.press(page, "Save", **{field_named(page, "Ignore punctuation"): "y"})
    page = member.get("/batches/1/cases/2")
    member.press(
        page, "Save", **{field_named(page, "text"): "another letter", field_named(page, "Q1"): "another answer"}
    )
    member.press(member.press("/batches/1/cases/3", "Remove this case"), "Remove 1 case")
    assert (regrade(engine), counts(result())) == ((1, 2), {"one": (3, 3)})

    def meddle(_):
        member.press("/batches/1/settings", "Save", name="Changed meanwhile")

    with pytest.raises(InputError, match="changed during the regrade"):
        regrading.regrade(engine, 1, None, meddle)


def test_answers_become_references_for_unlabelled_documents(visit, bench, engine, result):
    played(
        bench, engine, {"one": ["A", "B"], "two": ["a", "C"]}, cases=[case | {"expected": {}} for case in letters(2, 1)]
    )
    member = visit("member")
    assert "Use this answer" not in visit("reviewer").get("/jobs/1/steps/1").text
    stale = member.get("/jobs/1/steps/4")
    for step in (1, 2):
        member.press(f"/jobs/1/steps/{step}", "Use this answer as the reference")
    assert "reference has changed" in errors(member.press(stale, "Use this answer as the reference"))[""]
    assert [references for _, _, references, _ in exported(member)] == [{"Q1": "A"}, {"Q1": "B"}]
    regrade(engine)
    assert counts(result()) == {"one": (2, 2), "two": (1, 2)}


def test_undo_puts_back_the_reference_that_an_answer_replaced(reviewer, visit):
    member = visit("member")
    before, page = exported(member), member.get("/jobs/1/steps/3")
    for _ in range(2):
        used = member.press(page, "Use this answer as the reference")
    assert exported(member)[1][2]["Q1"] == "no"
    assert "earlier reference back" in status(member.press(used, UNDO))
    assert exported(member) == before


def test_correct_keeps_a_typed_reason_but_not_that_of_the_mark_it_overturns(reviewer, bench):
    reviewer.press(reviewer.press("/jobs/1/steps/4", INCORRECT, reason="bad"), CORRECT)
    reviewer.press("/jobs/1/steps/4", CORRECT, reason="a synonym", failure_label="grader defect")
    assert bench.sql("SELECT correct, reason FROM marks ORDER BY id") == [(0, "bad"), (1, None), (1, "a synonym")]


def test_reported_reference_is_listed_until_it_is_corrected_and_regraded(reviewer, visit, engine):
    assert shown(reviewer.press(begin(reviewer), "The reference is wrong", reason="It is no"))[0] == "L2: Q2"
    member = visit("member")
    assert "reported 1 reference" in member.get("/jobs/1").text
    page = member.follow(member.get("/jobs/1/review"), "Edit the case")
    member.press(page, "Save", **{field_named(page, "Q1"): "no"})
    assert "It is no" in member.get("/jobs/1/review").text
    regrade(engine)
    assert "It is no" not in member.get("/jobs/1/review").text


def test_spot_check_hides_the_pre_mark_and_counts_a_lenient_grader(reviewer):
    page = reviewer.press("/jobs/1/review", "Start a spot check")
    while page.select(".verdicts"):
        assert not page.select("#pre-mark, mark")
        page = reviewer.press(page, INCORRECT)
    assert words(page.select_one("#spot-checks")).startswith("The grader agreed on 3 of 7 answers. It passed 4 that")


def test_failure_labels_are_editable_and_counted_by_model_step_and_tag(admin, bench, engine):
    played(bench, engine, ANSWERS, 2, cases=[case | {"tags": ["t"]} for case in letters(3, 2)])
    admin.press("/settings/history", "Save", labels="too vague\r\n\r\ntoo vague")
    assert [words(each) for each in admin.get("/jobs/1/steps/3").select("option")] == ["None", "too vague"]
    for step in (3, 4):
        admin.press(f"/jobs/1/steps/{step}", INCORRECT, failure_label="too vague")
    cells = admin.get("/jobs/1").select(".failures tbody :is(th, div)")
    assert [words(cell) for cell in cells] == ["too vague", "alpha: 2", "omega: 1", "Q1: 2", "Q2: 1", "t: 3"]


def test_errors_count_against_a_model_in_a_manual_job_without_references(visit, bench, engine, result):
    cases = [{"input": case["input"]} for case in letters(4, 1)]
    answers = {"steady": ["a", "b", "c", "no"], "flaky": ["a", None, None, None]}
    played(bench, engine, answers, cases=cases, grading="manual", rule={"max_error_rate": 0.1})
    reviewer = visit("member")
    assert "import a column" not in reviewer.get("/batches/1").text
    assert "has an automatic grade" in status(reviewer.press("/jobs/1/review", "Start a spot check"))
    page = begin(reviewer)
    while page.select(".verdicts"):
        page = reviewer.press(page, INCORRECT if page.select(".pair .document")[-1].text == "no" else CORRECT)
    flaky = by_name(result())["flaky"]
    assert (result()["recommended"], *pick(flaky, "graded", "gradable", "unmet")) == (
        "steady",
        1,
        4,
        ["max_error_rate"],
    )


def test_reviewer_sees_the_earlier_answer_that_the_step_received(reviewer):
    page = reviewer.press(begin(reviewer), INCORRECT)
    earlier = [words(each) for each in page.select_one(".reviewing .short").select(".caption, .document")]
    assert (shown(page)[1], earlier) == ("nor", ["Its earlier answer: Q1", "no"])


def test_result_names_a_step_that_nothing_grades(visit, bench, engine):
    played(bench, engine, {"one": [True, "anything"]}, 2, cases=letters(1, 1))
    assert 'No answer to the step "Q2" has a grade' in visit("reviewer").get("/jobs/1").text
