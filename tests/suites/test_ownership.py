"""A suite replaces only what a suite wrote."""

from dataclasses import replace

import pytest
from sqlalchemy import select

from curator_flask.batches import batches, case_editing, case_search
from curator_flask.batches.cases import CaseContent
from curator_flask.connections import models
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db import database
from curator_flask.db.records.graders import GraderChoice
from curator_flask.db.records.interpreters import Input
from curator_flask.db.tables import Base, Batch, Model
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.suites.ownership import WouldOverwriteError
from tests.support.bench import letters
from tests.support.stored import store_job

FIRST, SECOND, THIRD, FOURTH = letters(4, 2)
Q1, Q2 = ({"name": f"Q{n}", "instruction": f"Question {n}: {{{{text}}}}"} for n in (1, 2))
GATE = {"name": "No rudeness", "forbid": "stupid"}
CORRECTED = SECOND | {"expected": SECOND["expected"] | {"Q1": "corrected"}}


def first_key(session, batch):
    return versions.load_batch_version(session, batch).steps[0].key


def correct_reference(session, batch):
    correction = {first_key(session, batch): "corrected"}
    case_editing.change(session, batch, [2], lambda old: replace(old, references=old.references | correction))


def edit_input(session, batch):
    case_editing.change(session, batch, [2], lambda old: replace(old, inputs={"text": "Edited."}))


def add_case(session, batch):
    case_editing.append(session, batch, [CaseContent("L4", FOURTH["input"], FOURTH["expected"])])


def setting_of(**settings):
    return lambda session, batch: batches.configure(session, batch, **settings)


def grader_of(**choice):
    def edit(session, batch):
        chosen = {first_key(session, batch): GraderChoice(**choice)}
        batches.configure(session, batch, graders=batch.graders | chosen)

    return edit


def steps_of(change):
    def edit(session, batch):
        old = versions.load_batch_definition(session, batch)
        batches.save_interpreter(session, batch.interpreter, "Letters", replace(old, steps=tuple(change(*old.steps))))

    return edit


def model_of(**changes):
    def edit(session, _batch):
        model = session.scalar(select(Model))
        settings = {"name": "one", "model": "one", "rates": model.rates} | changes
        models.save(session, model.connection, ModelSettings(**settings), model)

    return edit


# What someone does in the pages, what the refusal says, and the keys of a suite that agrees with them.
EDITS = {
    "reference": (correct_reference, 'change the case "L2": reference for "Q1"', {"cases": [FIRST, CORRECTED, THIRD]}),
    "input": (
        edit_input,
        'change the case "L2": inputs',
        {"cases": [FIRST, SECOND | {"input": {"text": "Edited."}}, THIRD]},
    ),
    "added case": (add_case, 'remove the case "L4"', {"cases": 4}),
    "removed case": (
        lambda session, batch: case_editing.remove(session, batch, [3]),
        'bring back the case "L3"',
        {"cases": 2},
    ),
    "tag": (
        lambda session, batch: case_editing.retag(session, batch, [1], add=["urgent"]),
        'change the case "L1": tags',
        {"cases": [FIRST | {"tags": ["urgent"]}, SECOND, THIRD]},
    ),
    "grader": (grader_of(name="exact"), 'grader for "Q1"', {"steps": [Q1 | {"grader": "exact"}, Q2]}),
    "gate": (grader_of(gates=[GATE]), 'gates for "Q1"', {"steps": [Q1 | {"gates": [GATE]}, Q2]}),
    "rule": (
        setting_of(rule=[{"key": "min_accuracy", "limit": 0.9, "tag": None}]),
        'change the batch "Letters": rule',
        {"rule": {"min_accuracy": 0.9}},
    ),
    "grading mode": (setting_of(grading_mode=GradingMode.MANUAL), ": grading", {"grading": "manual"}),
    "instruction": (
        steps_of(lambda first, second: [replace(first, instruction="Better"), second]),
        'change the step "Q1": instruction',
        {"steps": [Q1 | {"instruction": "Better"}, Q2]},
    ),
    "added step": (
        steps_of(lambda *steps: [*steps, StepDefinition("Q3", "More")]),
        'remove the step "Q3"',
        {"cases": letters(3, 2), "steps": [Q1, Q2, {"name": "Q3", "instruction": "More", "grader": "exact"}]},
    ),
    "removed step": (steps_of(lambda first, _second: [first]), 'bring back the step "Q2"', {"steps": 1}),
    "price": (
        model_of(rates={"input": "3", "output": "10"}),
        'change the model "one" in Settings: price',
        {"model": {"price": {"input": 3.0, "output": 10}}},
    ),
    "model setting": (model_of(parameters={"temperature": 0}), ": temperature", {"model": {"temperature": 0.0}}),
}


def suite(bench, model=None, **keys):
    return bench.suite(models=[bench.model("one", **model or {})], **keys)


def in_the_pages(engine, edit):
    with database.writing(engine) as session:
        edit(session, session.get(Batch, 1))


def everything(engine):
    with engine.connect() as connection:
        return {table.name: connection.execute(select(table)).all() for table in Base.metadata.sorted_tables}


@pytest.mark.parametrize("has_record", [True, False], ids=["recorded", "stored before records"])
@pytest.mark.parametrize("name", EDITS)
def test_suite_that_would_undo_an_edit_changes_nothing_and_one_that_agrees_runs(bench, engine, name, has_record):
    edit, loss, agreeing = EDITS[name]
    store_job(engine, suite(bench))
    if not has_record:
        bench.sql("DELETE FROM suite_records")
    in_the_pages(engine, edit)
    before = everything(engine)
    with pytest.raises(WouldOverwriteError) as refusal:
        store_job(engine, suite(bench))
    assert (loss if has_record else loss.replace("bring back", "add")) in str(refusal.value)
    assert everything(engine) == before
    if has_record or name not in ("added step", "removed step"):  # Those suites change more than was edited.
        store_job(engine, suite(bench, **agreeing))
        assert bench.sql("SELECT count(*) FROM jobs") == [(2,)]


@pytest.mark.parametrize(
    ("edit", "line"),
    [
        (correct_reference, 'reference for "Q1" (stored as "corrected")'),
        (
            grader_of(name="exact", options={"field": "late"}),
            'grader for "Q1" (stored as { grader = "exact", options = { field = "late" } })',
        ),
        (grader_of(gates=[GATE]), 'gates for "Q1" (stored as [{ name = "No rudeness", forbid = "stupid" }])'),
        (EDITS["rule"][0], "rule (stored as { min_accuracy = 0.9 })"),
        (
            EDITS["price"][0],
            "price (stored as { input = 3.0, cache_read = 3.0, cache_write = 3.0, "
            "cache_write_1h = 3.0, output = 10.0 })",
        ),
        (edit_input, 'the case "L2": inputs'),
        (steps_of(lambda first, second: [replace(first, instruction="Long. " * 99), second]), ": instruction"),
    ],
)
def test_refusal_shows_a_short_stored_value_as_a_suite_would_write_it(bench, engine, edit, line):
    store_job(engine, suite(bench))
    in_the_pages(engine, edit)
    with pytest.raises(WouldOverwriteError) as refusal:
        store_job(engine, suite(bench))
    assert f"{line}\n" in str(refusal.value)


@pytest.mark.parametrize("name", EDITS)
def test_suite_changes_its_own_work_freely(bench, engine, name):
    jobs = [store_job(engine, suite(bench, **keys)) for keys in ({}, EDITS[name][2], {})]
    assert jobs == [1, 2, 3]


def test_unchanged_suite_without_a_record_runs_and_may_change_afterwards(bench, engine):
    keys = {"cases": 10, "holdout_share": 0.3, "rule": {"min_accuracy": 0.5}, "model": {"price": None}}
    store_job(engine, suite(bench, **keys))
    bench.sql("DELETE FROM suite_records")
    assert store_job(engine, suite(bench, **keys)) == 2
    assert bench.sql("SELECT batch_version FROM jobs") == [(1,), (1,)]
    assert store_job(engine, suite(bench, **keys | {"steps": [Q1, Q2 | {"instruction": "Other"}]})) == 3


def test_suite_that_agrees_with_a_correction_may_change_the_rest_of_that_case(bench, engine):
    store_job(engine, suite(bench))
    in_the_pages(engine, correct_reference)
    both = SECOND | {"expected": {"Q1": "corrected", "Q2": "changed in the file"}}
    assert store_job(engine, suite(bench, cases=[both, FOURTH])) == 2


def test_correction_to_an_unlabelled_case_follows_its_inputs(bench, engine):
    first, second, third, fourth, corrected = (case | {"id": ""} for case in (FIRST, SECOND, THIRD, FOURTH, CORRECTED))
    store_job(engine, suite(bench, cases=[first, second, third]))
    in_the_pages(engine, correct_reference)
    with pytest.raises(WouldOverwriteError, match=r'change the case "Case 2": reference for "Q1" [^\n]*\nTo keep'):
        store_job(engine, suite(bench, cases=[fourth, first, second, third]))
    assert store_job(engine, suite(bench, cases=[fourth, first, corrected, third])) == 2


def test_volume_and_price_that_the_suite_does_not_state_stay_the_teams(bench, engine):
    unpriced = {"model": {"price": None}}
    store_job(engine, suite(bench, **unpriced))
    in_the_pages(engine, model_of(rates={"input": "3", "output": "9"}))
    bench.sql("UPDATE batches SET monthly_volume = 700")
    store_job(engine, suite(bench, **unpriced))
    assert bench.sql("SELECT monthly_volume FROM batches") == [(700,)]
    with pytest.raises(WouldOverwriteError, match=r"(?s): price.*: monthly_volume"):
        store_job(engine, suite(bench, monthly_volume=100))


def test_interpreter_made_in_the_pages_is_not_replaced(bench, engine):
    with database.writing(engine) as session:
        versions.save(session, None, "letters", Definition((Input("memo"),), (StepDefinition("Sum", "Add up"),)))
    with pytest.raises(WouldOverwriteError, match='remove the input "memo"\n  - remove the step "Sum"'):
        store_job(engine, suite(bench))


def test_suite_may_reword_a_step_but_not_break_another_batch(bench, engine):
    store_job(engine, suite(bench))
    in_the_pages(engine, lambda session, batch: batches.duplicate(session, batch, "Hard ones"))
    assert store_job(engine, suite(bench, steps=[Q1, Q2 | {"instruction": "Reworded"}])) == 2
    with pytest.raises(WouldOverwriteError, match='remove the step "Q2", which the batch "Hard ones" grades'):
        store_job(engine, suite(bench, steps=1))
    with_court = [case | {"input": case["input"] | {"court": "First"}} for case in letters(3, 2)]
    for keys in ({"inputs": ["text", "court"]}, {"steps": [Q1, Q2 | {"instruction": "{{court}}"}]}):
        with pytest.raises(WouldOverwriteError, match='need an input that cases of the batch "Hard ones" do not have'):
            store_job(engine, suite(bench, cases=with_court, **keys))


def test_commands_exit_with_2_until_given_overwrite(bench, engine):
    path = suite(bench)
    store_job(engine, path)
    in_the_pages(engine, correct_reference)
    assert 'the case "L2"' in bench.curator("run", path, status=2).stderr
    assert bench.provider.requests == []
    assert 'the case "L2"' in bench.curator("run", path, "--detach", "--overwrite").stderr
    assert store_job(engine, path) == 3

    in_the_pages(engine, model_of(concurrency=7))
    job = store_job(engine, bench.suite(models=["two"]))
    add = ("job", "add", job, suite(bench), "--model", "one")
    assert ": concurrency" in bench.curator(*add, status=2).stderr
    bench.curator(*add, "--overwrite")
    assert bench.sql("SELECT concurrency FROM models WHERE name = 'one'") == [(1,)]


def test_replacing_cases_keeps_the_hidden_references_of_a_removed_step(bench, engine):
    store_job(engine, suite(bench))
    with database.writing(engine) as session:
        batch = session.get(Batch, 1)
        with_both_steps = versions.load_batch_definition(session, batch)
        steps_of(lambda first, _second: [first])(session, batch)
        rows = [CaseContent("L1", FIRST["input"], {"Q1": "new"}), CaseContent("L2", {"text": "Another letter."}, {})]
        case_editing.replace_all(session, batch, rows)
        restored = [case.references for case in case_search.iter_cases(session, batch, with_both_steps)]
    assert restored == [{"Q1": "new", "Q2": FIRST["expected"]["Q2"]}, {}]
