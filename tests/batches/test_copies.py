"""Cases are copies when the models receive the same from them, wherever copies matter."""

from dataclasses import replace

import pytest

from curator_flask.batches import batches, case_editing, case_search, holdout
from curator_flask.batches.cases import CaseContent
from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import Batch
from curator_flask.interpreters import versions
from curator_flask.jobs import copies
from curator_flask.jobs.lookup import find_job
from curator_flask.results import holdout_results
from curator_flask.suites import holdouts, loading
from tests.support.stored import played, store_job


def make_case(row, letter, region="north"):
    inputs = {"text": f"Letter {letter}.", "Region": region, "row": str(row)}
    return {"id": f"R{row}", "input": inputs, "expected": {"Q1": "yes"}}


# Ten letters, three times each. The copies differ only in "row", which no model receives.
TRIPLES = [make_case(row, row % 10) for row in range(30)]


def write_suite(bench, cases, **keys):
    return bench.suite(cases, 1, send_columns=["Region"], **keys)


def list_held_texts(cases):
    return sorted(case.inputs["text"] for case in cases if "holdout" in case.tags)


def load_cases(session, batch):
    return list(case_search.iter_cases(session, batch, versions.load_batch_definition(session, batch)))


def test_batch_and_job_find_the_same_copies(bench, engine):
    cases = [make_case(1, "A"), make_case(2, "A"), make_case(3, "A", "south"), make_case(4, "B")]
    job_id = store_job(engine, write_suite(bench, cases))
    with database.reading(engine) as session:
        batch = session.get(Batch, 1)
        search = case_search.Search(only=case_search.DUPLICATES)
        assert copies.load_clusters(session, find_job(session, job_id)) == [[1, 2], [3], [4]]
        assert batch.tally.duplicates == 1
        assert case_search.find_matching(session, batch, versions.load_batch_definition(session, batch), search) == [
            1,
            2,
        ]


@pytest.mark.parametrize("in_the_pages", [False, True])
def test_unsent_column_does_not_split_copies_across_the_holdout(bench, engine, in_the_pages):
    store_job(engine, write_suite(bench, TRIPLES, holdout_share=0 if in_the_pages else 0.3))
    with database.writing(engine) as session:
        batch = session.get(Batch, 1)
        if in_the_pages:
            holdout.set_aside(session, batch, 0.3, 1)
        cases = load_cases(session, batch)
        texts = list_held_texts(cases)
        assert (len(texts), len(set(texts))) == (9, 3)
        held_id = next(number for number, case in enumerate(cases, 1) if "holdout" in case.tags)
        assert holdout.move_out(session, batch, [held_id]) == 3


def test_preview_of_a_suite_draws_copies_together(bench):
    suite = loading.load(write_suite(bench, TRIPLES, holdout_share=0.3))
    texts = list_held_texts(holdouts.preview(suite, suite.read_cases().cases))
    assert (len(texts), len(set(texts))) == (9, 3)


@pytest.mark.parametrize(("region", "joins"), [("north", True), ("south", False)])
def test_new_case_joins_the_holdout_only_if_models_would_receive_the_same(bench, engine, region, joins):
    store_job(engine, write_suite(bench, [make_case(1, "A") | {"tags": ["holdout"]}, make_case(2, "B")]))
    with database.writing(engine) as session:
        batch = session.get(Batch, 1)
        case_editing.append(session, batch, [CaseContent("New", make_case(3, "A", region)["input"], {})])
        assert ("holdout" in load_cases(session, batch)[-1].tags) == joins


@pytest.mark.parametrize(("region", "seen_cases"), [("north", 1), ("south", 0)])
def test_holdout_case_was_seen_before_if_a_copy_of_it_was_run(bench, engine, region, seen_cases):
    cases = [make_case(1, "A"), make_case(2, "A", region) | {"tags": ["holdout"]}]
    played(bench, engine, {"one": ["yes"]}, cases=cases, send_columns=["Region"])
    job_id = played(bench, engine, {"one": ["yes"]}, cases=cases, send_columns=["Region"], holdout=True)
    with database.reading(engine) as session:
        assert holdout_results.load_holdout_result(session, find_job(session, job_id)).seen_cases == seen_cases


def test_column_that_becomes_an_input_tells_cases_apart(bench, engine):
    store_job(engine, bench.suite([make_case(1, "A"), make_case(2, "A"), make_case(3, "A", "south")], 1))
    with database.writing(engine) as session:
        batch = session.get(Batch, 1)
        assert batch.tally.duplicates == 2
        old = versions.load_batch_definition(session, batch)
        new = replace(old, inputs=(*old.inputs, Input("Region")))
        batches.save_interpreter(session, batch.interpreter, batch.interpreter.name, new)
        assert batch.tally.duplicates == 1
