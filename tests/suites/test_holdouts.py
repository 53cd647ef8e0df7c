"""A holdout stays where it is, keeps copies together, and is never passed off as fresh."""

from dataclasses import replace

import pytest

from curator_flask.batches import case_editing, case_search, holdout
from curator_flask.batches.cases import CaseContent
from curator_flask.db import database
from curator_flask.db.tables import Batch
from curator_flask.errors import InputError
from curator_flask.interpreters import versions
from curator_flask.jobs.lookup import find_job
from curator_flask.results import holdout_results
from curator_flask.suites import holdouts, launching, loading
from curator_flask.suites.ownership import WouldOverwriteError
from tests.support.bench import letters
from tests.support.stored import played, store_job

LABELLED = letters(20, 1)
UNLABELLED = [case | {"id": ""} for case in LABELLED]
NEW = {"id": "", "input": {"text": "A new letter."}, "expected": {"Q1": "new"}}


def stored_cases(engine):
    with database.reading(engine) as session:
        batch = session.get(Batch, 1)
        return list(case_search.iter_cases(session, batch, versions.load_batch_definition(session, batch)))


def texts_held(cases):
    return sorted(case.inputs["text"] for case in cases if "holdout" in case.tags)


def held_after(bench, engine, cases, **keys):
    store_job(engine, bench.suite(cases, 1, **{"holdout_share": 0.3} | keys))
    return texts_held(stored_cases(engine))


def change(engine, function, *arguments, **options):
    with database.writing(engine) as session:
        return function(session, session.get(Batch, 1), *arguments, **options)


def first_held_id(engine):
    return next(number for number, case in enumerate(stored_cases(engine), 1) if "holdout" in case.tags)


def test_unlabelled_cases_are_drawn_by_their_inputs_in_any_order(bench, engine):
    def previewed(cases):
        suite = loading.load(bench.suite(cases, 1, holdout_share=0.3))
        return texts_held(holdouts.preview(suite, suite.read_cases().cases))

    held = previewed(UNLABELLED)
    assert len(held) == 6
    assert previewed(UNLABELLED[::-1]) == held
    assert len(set(previewed([NEW, *UNLABELLED])) - set(held)) <= 1
    assert held_after(bench, engine, UNLABELLED) == held
    assert held_after(bench, engine, [NEW, *UNLABELLED]) == held


def test_holdout_grows_from_cases_that_no_job_has_run(bench, engine):
    held = held_after(bench, engine, LABELLED)
    added = set(held_after(bench, engine, letters(30, 1))) - set(held)
    assert len(added) == 3
    assert added <= {case["input"]["text"] for case in letters(30, 1)[20:]}


@pytest.mark.parametrize("in_the_pages", [False, True])
def test_copies_go_in_and_out_together(bench, engine, in_the_pages):
    copies = [case | {"id": f"{case['id']}-{copy}"} for copy in range(3) for case in letters(10, 1)]
    store_job(engine, bench.suite(copies, 1, holdout_share=0 if in_the_pages else 0.3))
    if in_the_pages:
        change(engine, holdout.set_aside, 0.3, 1)
    held = texts_held(stored_cases(engine))
    assert (len(held), len(set(held))) == (9, 3)
    assert change(engine, holdout.move_out, [first_held_id(engine)]) == 3


def test_batch_of_one_document_has_no_holdout(bench, engine):
    with pytest.raises(InputError, match="same inputs"):
        held_after(bench, engine, [NEW] * 10)


@pytest.mark.parametrize("cases", [LABELLED, UNLABELLED], ids=["labelled", "unlabelled"])
def test_holdout_stored_before_suites_kept_records_does_not_move(bench, engine, cases):
    store_job(engine, bench.suite(cases, 1))
    change(engine, case_editing.retag, range(1, 7), add=["holdout"])
    bench.sql("DELETE FROM suite_records")
    held = texts_held(stored_cases(engine))
    assert [held_after(bench, engine, cases, holdout_seed=seed) for seed in (1, 1, 2)] == [held] * 3


def overwrite(bench, engine, cases, **keys):
    suite = loading.load(bench.suite(cases, 1, **keys))
    with database.writing(engine) as session:
        _wanted, losses = launching.store(session, suite, suite.read_cases().cases, overwrite=True)
    return losses


@pytest.mark.parametrize("has_record", [True, False], ids=["recorded", "stored before records"])
def test_suite_that_is_silent_about_the_holdout_keeps_it(bench, engine, has_record):
    held = held_after(bench, engine, LABELLED, holdout_seed=7)
    if not has_record:
        bench.sql("DELETE FROM suite_records")
    store_job(engine, bench.suite(LABELLED, 1))
    assert texts_held(stored_cases(engine)) == held
    assert held_after(bench, engine, LABELLED, holdout_seed=7) == held
    assert held_after(bench, engine, LABELLED, holdout_share=0, holdout=True) == held
    assert bench.sql("SELECT case_count FROM jobs ORDER BY id") == [(14,), (14,), (14,), (6,)]


@pytest.mark.parametrize(
    ("keys", "size"),
    [({"holdout_share": 0.1}, 2), ({"holdout_share": 0.3, "holdout_seed": 2}, 6), ({"holdout_share": 0}, 0)],
)
def test_suite_releases_its_own_holdout_only_with_overwrite(bench, engine, keys, size):
    held = held_after(bench, engine, LABELLED)
    with pytest.raises(holdouts.WouldReleaseError, match="--overwrite"):
        held_after(bench, engine, LABELLED, **keys)
    assert texts_held(stored_cases(engine)) == held
    [loss] = overwrite(bench, engine, LABELLED, **keys)
    now_held = held_after(bench, engine, LABELLED, **keys)
    assert len(now_held) == size
    assert loss.startswith(f"take {len(set(held) - set(now_held))} cases out of the holdout")


def test_tag_that_is_gone_from_the_file_releases_its_case_only_with_overwrite(bench, engine):
    store_job(engine, bench.suite([LABELLED[0] | {"tags": ["holdout"]}, *LABELLED[1:]], 1))
    with pytest.raises(holdouts.WouldReleaseError, match='take 1 case out of the holdout: "L1"'):
        store_job(engine, bench.suite(LABELLED, 1))
    overwrite(bench, engine, LABELLED)
    assert texts_held(stored_cases(engine)) == []


def test_holdout_drawn_in_the_pages_never_becomes_the_suites(bench, engine):
    store_job(engine, bench.suite(LABELLED, 1))
    change(engine, holdout.set_aside, 0.3, 9)
    held = texts_held(stored_cases(engine))
    assert held_after(bench, engine, LABELLED) == held
    with pytest.raises(WouldOverwriteError, match="holdout"):
        held_after(bench, engine, LABELLED, holdout_share=0)


@pytest.mark.parametrize("by_tag", [False, True])
def test_unlabelled_case_that_left_stays_out_when_rows_move(bench, engine, by_tag):
    held_after(bench, engine, UNLABELLED)
    if by_tag:
        change(engine, case_editing.retag, [first_held_id(engine)], drop=["holdout"])
    else:
        change(engine, holdout.move_out, [first_held_id(engine)])
    rest = texts_held(stored_cases(engine))
    assert len(rest) == 5
    assert [held_after(bench, engine, cases) for cases in ([NEW, *UNLABELLED], UNLABELLED)] == [rest] * 2


@pytest.mark.parametrize("cases", [LABELLED, UNLABELLED], ids=["labelled", "unlabelled"])
def test_imports_keep_the_holdout_and_add_copies_to_it(bench, engine, cases):
    held = held_after(bench, engine, cases)
    retagged = [replace(case, tags=("north",)) for case in stored_cases(engine)]
    with database.writing(engine) as session:
        batch = session.get(Batch, 1)
        case_editing.apply_update(session, batch, case_editing.plan_update(session, batch, retagged, (), True))
    assert texts_held(stored_cases(engine)) == held
    assert all("north" in case.tags for case in stored_cases(engine))

    rows = [CaseContent(case["id"], case["input"], case["expected"]) for case in [NEW, *cases]]
    change(engine, case_editing.replace_all, rows)
    assert texts_held(stored_cases(engine)) == held
    change(engine, case_editing.append, [CaseContent("Copy", {"text": held[0]}, {})])
    assert texts_held(stored_cases(engine)) == [held[0], *held]


def test_holdout_is_compared_only_with_a_job_that_left_it_out(bench, engine):
    def about(job):
        with database.reading(engine) as session:
            return holdout_results.load_holdout_result(session, find_job(session, job))

    keys = {"cases": 10, "holdout_share": 0.3}
    played(bench, engine, {"one": [True] * 10})
    late = about(played(bench, engine, {"one": [True] * 3}, holdout=True, **keys))
    assert (late.seen_cases, late.outside) == (3, None)
    assert next(late.notices()).startswith("3 of these holdout cases were seen before")
    without = played(bench, engine, {"one": [True] * 7}, **keys)
    assert about(without) is None
    assert about(played(bench, engine, {"one": [True] * 3}, holdout=True, **keys)).outside.id == without

    other = played(bench, engine, {"one": [True] * 7}, name="Fresh", **keys)
    fresh = about(played(bench, engine, {"one": [True] * 3}, name="Fresh", holdout=True, **keys))
    assert (fresh.seen_cases, fresh.outside.id) == (0, other)
