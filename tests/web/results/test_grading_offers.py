"""A result asks which field holds the answer, and offers to accept right answers with words around them."""

import json
from dataclasses import replace

import pytest

from curator_flask.db import database
from curator_flask.errors import InputError
from curator_flask.grading import grader_versions, step_contexts
from curator_flask.interpreters.versions import load_definition
from curator_flask.jobs.lookup import find_job
from curator_flask.results import grading_offers
from curator_flask.review import regrading
from tests.support.stored import played
from tests.support.web.visitor import status, words

CASES = [{"input": f"letter {n}", "expected": kind} for n, kind in enumerate(["ata", "laudo", "ata"], 1)]
STEPS = [{"name": "Q1", "instruction": "Question 1: {{text}}"}]


def verdicts(bench):
    found = {}
    for row in bench.details(1):
        found.setdefault(row["model"], []).append(row["final_verdict"])
    return found


def offers(engine):
    with database.reading(engine) as session:
        return grading_offers.find_offers(session, find_job(session, 1))


def regrade(engine):
    return regrading.regrade(engine, 1, None, lambda _done: None)


def test_one_click_settles_the_field_and_spares_a_model_that_answers_in_plain_text(bench, engine, visit):
    def script(request):
        right = CASES[request.place[0] - 1]["expected"]
        other = "laudo" if right == "ata" else "ata"
        return right if request.model == "plain" else json.dumps({"kind": other, "cites": right, "why": "So."})

    bench.provider.script = script
    path = bench.suite(cases=CASES, steps=STEPS, models=["plain", "hedging"])
    printed = " ".join(bench.curator("run", path).stdout.split())
    assert '3 answers to "Q1" have no grade' in printed
    assert 'options = { field = "<name of the field>", field_may_be_missing = true }' in printed
    assert "The grader failed" not in printed
    assert "Regrade tries" not in printed
    assert verdicts(bench) == {"plain": [True] * 3, "hedging": [None] * 3}
    assert regrade(engine).changed_grades == 0

    assert not visit("reviewer").get("/jobs/1").select("#offer-1 button")
    member = visit("member")
    page = member.get("/jobs/1")
    assert [words(button) for button in page.select("#offer-1 button")] == ['Use "cites"', 'Use "kind"', 'Use "why"']
    assert "/tasks/" in member.press(page, 'Use "kind"').address
    assert "is being regraded" in status(member.press(page, 'Use "cites"'))
    regrade(engine)
    assert verdicts(bench) == {"plain": [True] * 3, "hedging": [False] * 3}
    assert not member.get("/jobs/1").select("#offer-1")
    assert len(bench.provider.requests) == 6


def test_result_asks_for_the_field_when_the_one_named_answer_holds_a_reply(bench, engine, admin):
    answers = [json.dumps({"kind": case["expected"], "answer": "Dear customer, thank you."}) for case in CASES]
    played(bench, engine, {"one": answers}, cases=CASES)
    assert verdicts(bench) == {"one": [False] * 3}
    page = admin.get("/jobs/1")
    assert '3 answers to "Q1" count as wrong, but have the reference' in words(page.select_one("#offer-1"))
    assert [words(button) for button in page.select("#offer-1 button")] == ['Use "answer"', 'Use "kind"']
    admin.press(page, 'Use "kind"')
    regrade(engine)
    assert verdicts(bench) == {"one": [True] * 3}
    assert offers(engine) == []


def test_one_click_accepts_words_around(bench, engine, admin):
    played(bench, engine, {"one": ["It is an ata.", "Resposta: laudo", "Not an ata."]}, cases=CASES)
    page = admin.get("/jobs/1")
    assert '2 wrong answers to "Q1" are the right answer with other words' in words(page.select_one("#offer-1"))
    admin.press(page, "Accept them and regrade")
    regrade(engine)
    assert verdicts(bench) == {"one": [True, True, False]}
    assert offers(engine) == []


def test_a_few_wordy_answers_among_many_wrong_ones_make_no_offer(bench, engine):
    played(bench, engine, {"one": ["So: answer 1 to letter 1", "So: answer 1 to letter 2", *["no idea"] * 9]})
    assert offers(engine) == []


def test_offer_changes_nothing_once_the_batch_has_another_grader(bench, engine, admin):
    played(bench, engine, {"one": ["It is an ata.", "It is a laudo.", "ata"]}, cases=CASES)
    page = admin.get("/jobs/1")
    changed = bench.sql("SELECT graders FROM batches")[0][0].replace("tolerant", "exact")
    bench.sql("UPDATE batches SET graders = ?", changed)
    assert "nothing was changed" in status(admin.press(page, "Accept them and regrade"))
    assert bench.sql("SELECT graders FROM batches")[0][0] == changed


def test_job_batch_and_regrade_give_a_grader_the_same_references(bench, engine, monkeypatch):
    monkeypatch.setattr(step_contexts, "MAX_REFERENCES", 2)
    texts = ["z", "x" * 300, "z", "a", "m"]
    played(bench, engine, {"one": ["?"] * 5}, cases=[{"input": f"d{n}", "expected": t} for n, t in enumerate(texts)])
    with database.reading(engine) as session:
        job = find_job(session, 1)
        definition = load_definition(job.version)
        key = definition.steps[0].key
        contexts = {
            step_contexts.load_for_job(session, job, key),
            step_contexts.load_for_batch(session, job.batch_id, definition, key),
            *step_contexts.collect(definition, [[text] for text in texts]),
        }
    assert [(each.name, each.references) for each in contexts] == [("Q1", ("z", "a"))]


def test_job_of_an_earlier_grader_is_outdated_until_it_is_regraded(bench, engine):
    played(bench, engine, {"one": [True]})
    with database.writing(engine) as session:
        job = find_job(session, 1)
        job.graders = {key: replace(frozen, version="1") for key, frozen in job.graders.items()}
        with pytest.raises(InputError, match="Regrade the job"):
            grader_versions.check_current(job)
    regrade(engine)
    with database.reading(engine) as session:
        assert not grader_versions.is_outdated(find_job(session, 1))
