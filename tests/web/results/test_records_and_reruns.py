"""The holdout, running again, comparing jobs, regression batches and the best mix."""

import json

import pytest

from tests.support.bench import by_name, letters, pick
from tests.support.provider import right_answer
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.visitor import errors, in_another_tab, status, words

STEP = {"name": "Q1", "instruction": "Question 1: {{text}}"}


@pytest.fixture
def member(visit):
    return visit("member")


def start(visitor, page):
    return visitor.press(page, words(page.select("main button")[-1]))


def labels(bench, job):
    query = "SELECT label FROM job_cases JOIN case_revisions ON id = run_revision_id WHERE job_id = ? ORDER BY position"
    return [label for [label] in bench.sql(query, job)]


def test_holdout_is_drawn_left_out_run_apart_counted_and_moved_out(member, bench, engine):
    cases = letters(10, 1)
    cases[0]["tags"] = ["Holdout"]
    played(bench, engine, {"one": [True] * 9}, cases=cases)
    assert "1 holdout case was left out" in member.get("/jobs/1").text
    assert [status(member.press("/batches/1/holdout", "Set aside", share="30")) for _ in range(2)] == [
        "Set 2 cases aside.",
        "The holdout has at least that share already.",
    ]
    assert "has since been" not in member.get("/batches/1/run/check?model=1").text
    assert "2 of its cases have since been put in the holdout" in member.get("/jobs/1/again/check").text
    for query in ("", "&holdout=yes"):
        start(member, member.get(f"/batches/1/run/check?model=1{query}"))
    store_job(engine, bench.suite(cases, 1, holdout_share=0.3, tags=["holdout"]))
    held = labels(bench, 3)
    assert (len(held), held[0], held, len({*held, *labels(bench, 2)})) == (3, "L1", labels(bench, 4), 10)
    assert "The holdout has been run 2 times" in member.get("/batches/1/holdout").text

    play_lane(engine, 3, "one", {(1, 1): "no"})
    page = member.get("/jobs/3").text
    assert "2 of these holdout cases were seen before" in page
    assert "Outside the holdout, job 1" not in page
    [[step]] = bench.sql("SELECT max(id) FROM step_results")
    page = member.press(
        f"/jobs/3/steps/{step}", "Using this case to improve the instructions? Move it out of the holdout"
    )
    assert status(page) == "Moved 1 case out of the holdout."
    assert len(member.get("/batches/1?tag=holdout").select(".case-cards > li")) == 2
    assert labels(bench, store_job(engine, bench.suite(cases, 1, holdout_share=0.3, holdout=True))) == held[1:]


def test_run_again_repeats_the_record_whatever_was_edited_since(member, bench):
    suite = {"cases": 2, "steps": [STEP | {"temperature": 0.3}], "repeats": 2, "rule": {"min_accuracy": 0.5}}
    bench.run(**suite)
    sent = [request.body for request in bench.provider.requests]
    dearer = bench.model("one", temperature=1, price={"input": 5, "output": 20})
    bench.run(cases=[case | {"input": "letter 7"} for case in letters(3, 1)], steps=1, models=[dearer])
    del bench.provider.requests[:]
    result = bench.result("job", "again", 1)
    assert [request.body for request in bench.provider.requests] == sent
    assert (result["recommended"], result["models"][0]["cost_usd"]) == ("one", 0.008)
    first, again = (json.loads(member.client.get(f"/jobs/{job}/record.json").data) for job in (1, 3))
    assert [key for key in first if first[key] != again[key]] == ["job", "rerun_of", "started_at", "models"]
    assert first["models"][0]["steps"][0]["served"] == ["one"]
    assert member.client.get("/jobs/3/cases.jsonl").text == bench.curator("job", "record", 1, "--cases").stdout
    page = member.get("/jobs/1/again/check")
    assert {start(member, page).address for _ in range(2)} == {"/jobs/4/live"}

    bench.sql("UPDATE lane_steps SET connection_id = NULL")
    assert '"one" cannot run. Its connection was removed.' in status(member.get("/jobs/1/again/check"))


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({}, []),
        ({"cases": [case | {"tags": ["new"]} for case in letters(3, 1)], "rule": {"min_accuracy": 0}}, []),
        ({"cases": [*letters(2, 1), letters(3, 1)[2] | {"input": "other"}]}, ["cases"]),
        ({"cases": [*letters(2, 1), letters(3, 1)[2] | {"expected": "other"}]}, ["cases"]),
        ({"cases": 4}, ["cases"]),
        ({"steps": [STEP | {"system": "Be brief."}]}, ["instructions"]),
        ({"steps": [STEP | {"temperature": 1}]}, ["parameters"]),
        ({"repeats": 2}, ["parameters"]),
        ({"models": [{"name": "one", "provider": "ollama"}]}, ["model"]),
        ({"steps": [STEP | {"options": {"any_order": True}}]}, ["graders"]),
        ({"steps": [STEP | {"instruction": "a", "temperature": 1}]}, ["instructions", "parameters"]),
    ],
)
def test_what_differed_between_two_jobs(member, bench, engine, change, kinds):
    for keys in ({}, change):
        play_lane(engine, store_job(engine, bench.suite(**{"steps": 1} | keys)), "one", right_answers(3, 1))
    assert [each["kind"] for each in bench.result("job", "compare", 1, 2)["differences"]] == kinds
    opening = ["We found no difference", "Only the", "Several things changed at once"][len(kinds)]
    assert opening in words(member.get("/jobs/2/compare").select_one("#differed"))


def test_command_prints_the_lines_that_differ(bench, engine):
    for pattern in ("aaa", "bbb"):
        step = STEP | {"options": {"any_order": True}, "gates": [{"name": "never", "forbid": pattern}]}
        play_lane(engine, store_job(engine, bench.suite(steps=[step])), "one", right_answers(3, 1))
    said = " ".join(bench.curator("job", "compare", 1, 2).stdout.split())
    assert ('pattern: aaa" → "Hard gate' in said, 'pattern: bbb"' in said, "Accept lists in any order" in said) == (
        True,
        True,
        False,
    )


def test_served_version_another_model_and_peoples_marks_are_differences_too(bench, engine):
    for _job in range(2):
        played(bench, engine, {"one": [True], "two": [True]})
    bench.sql("UPDATE calls SET served_model = 'one-' || lane_id WHERE lane_id IN (1, 3)")
    bench.sql("UPDATE step_results SET marked = false, mark_id = 1, tier = NULL WHERE lane_id = 1")
    found = bench.result("job", "compare", 1, 2)
    assert [pick(each, "kind", "before", "after") for each in found["differences"]] == [
        ("graders", "", ""),
        ("served_model", "one-1", "one-3"),
    ]
    other = bench.result("job", "compare", 1, 2, "--model", "one", "--against", "two")
    assert [each["kind"] for each in other["differences"]] == ["model"]


def test_cases_and_steps_pair_by_identity_and_only_where_both_were_graded(member, bench, engine):
    played(bench, engine, {"one": ["no", True, True, True, True, "no", "no", None]}, 2)
    steps = [{"name": f"Q{n}", "instruction": "{{text}}"} for n in (2, 1)]
    job = store_job(engine, bench.suite(letters(4, 2)[::-1], steps))
    answers = {(5 - c, 3 - s): text for (c, s), text in right_answers(4, 2).items()}
    play_lane(engine, job, "one", answers | {(3, 1): "no", (2, 2): "no", (1, 2): "no"})
    [model] = bench.result("job", "compare", 1, 2)["models"]
    assert pick(model, "fixed", "broken", "mixed") == (["L1"], ["L2"], ["L3"])
    assert (model["before"], pick(model["test"], "ties", "clear")) == ({"correct": 4, "graded": 7}, (2, False))
    assert (
        words(member.get("/jobs/1/compare").select_one(".changes li"))
        == "L2 worse Q2 Job 1 ✓ answer 2 to letter 2 Job 2 ✗ no"
    )
    assert [each["job"] for each in bench.result("job", "history", 2)] == [1, 2]
    played(bench, engine, {"one": [True]}, name="Other")
    assert "different batches" in bench.curator("job", "compare", 1, 3, status=2).stderr


def test_new_violations_and_errors_are_not_hidden_by_equal_accuracy(member, bench, engine):
    for answers in ([True, "x", True], [True, "123", None]):
        job = store_job(engine, bench.suite(3, [STEP | {"gates": [{"name": "g", "forbid": "123"}]}]))
        play_lane(
            engine,
            job,
            "one",
            {(c, 1): f"answer 1 to letter {c}" if a is True else a for c, a in enumerate(answers, 1)},
        )
    violations, ungraded = map(words, member.get("/jobs/2/compare").select("#cautions li"))
    assert violations == "Hard gates broken by one: 0 in job 1, and 1 in job 2."
    assert ungraded.endswith("Job 1 has 0, and job 2 has 1.")


def test_failures_are_copied_once_with_their_present_references(member, bench, engine):
    played(bench, engine, {"one": ["no", True, True, None], "two": [True, "no", True, True]})
    cases = letters(4, 1)
    cases[0] |= {"expected": "corrected", "tags": ["holdout", "trt"]}
    store_job(engine, bench.suite(cases, 1))
    page = member.press("/jobs/1/failures", "Copy the cases", model="1")
    assert status(page) == 'Copied 1 case to "Failed cases of Letters". 1 has left the holdout.'
    done = bench.curator("job", "copy-failures", 1, "--to", "failed CASES of letters")
    assert "Copied 1 case" in done.stderr
    copies = [json.loads(line) for line in member.client.get("/batches/2/export.jsonl").text.splitlines()]
    assert [pick(case, "id", "expected", "tags") for case in copies] == [
        ("L1", {"Q1": "corrected"}, ["trt"]),
        ("L2", {"Q1": "answer 1 to letter 2"}, []),
    ]
    assert "own batch" in errors(member.press("/jobs/1/failures", "Copy the cases", name="Letters"))["name"]


def test_best_mix_is_suggested_run_and_applied(member, bench):
    bench.provider.script = lambda r: "no" if r.model == "small" and r.place in ((1, 2), (2, 2)) else right_answer(r)
    bench.run(
        cases=4, models=[bench.model("large", temperature=0.5), bench.model("small", price={"input": 0, "output": 1})]
    )
    assert [step["model"] for step in bench.result("job", "mix", 1)["steps"]] == ["small", "large"]
    assert "already run exactly this, as small" in member.get("/jobs/1/mix?margin=50").text
    assert "from 0 to 100" in errors(member.get("/jobs/1/mix?margin=x"))["margin"]
    del bench.provider.requests[:]
    page = member.follow(member.get("/jobs/1/mix"), "Run this mix")
    start(member, page)
    assert "has that mix already" in status(start(member, in_another_tab(page)))
    mix = by_name(bench.result("job", "wait", 1))["Best mix"]
    assert pick(mix, "rank", "accuracy", "cost_usd") == (1, 1, 0.0042)
    assert {(r.place[1], r.model, r.body.get("temperature")) for r in bench.provider.requests} == {
        (1, "small", None),
        (2, "large", 0.5),
    }
    assert "each is a mix of models" in member.get("/jobs/1/again").text
    assert "Saved as version 2" in status(member.press("/jobs/1/models/3/apply", "Apply these models"))
    assert bench.sql("SELECT model_id FROM steps WHERE version_id = 2 ORDER BY position") == [(2,), (1,)]
    assert "Version 3" in bench.curator("job", "apply", 1, "--model", "large").stderr


def test_cases_without_labels_pair_by_their_inputs_when_they_move(bench, engine):
    cases = [{key: case[key] for key in ("input", "expected")} for case in letters(3, 1)]
    played(bench, engine, {"one": [True, "no", True]}, cases=cases)
    played(bench, engine, {"one": [True, "answer 1 to letter 3", "no"]}, cases=[cases[0], cases[2], cases[1]])
    found = bench.result("job", "compare", 1, 2)
    assert pick(found["models"][0], "fixed", "broken", "unpaired") == ([], [], 0)
    assert (found["models"][0]["before"], found["differences"]) == ({"correct": 2, "graded": 3}, [])


def test_job_is_kept_from_the_command_line(bench, engine):
    played(bench, engine, {"one": [True]})
    for options, is_kept in (([], True), (["--undo"], False)):
        bench.curator("job", "keep", 1, *options)
        assert bench.sql("SELECT is_kept FROM jobs") == [(is_kept,)]
