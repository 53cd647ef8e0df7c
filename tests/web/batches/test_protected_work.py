"""The pages neither show a holdout case for tuning nor let the sample replace people's work."""

from curator_flask.db import database
from curator_flask.db.records.interpreters import Input
from curator_flask.interpreters import versions
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.suites import loading
from curator_flask.suites.samples import sample_path
from tests.support.bench import letters
from tests.support.stored import store_job


def test_try_one_case_never_fills_in_a_holdout_case(admin, bench, engine):
    first, second = letters(2, 1)
    store_job(engine, bench.suite([first | {"tags": ["Holdout"]}, first | {"id": "Copy"}, second], 1))
    assert admin.get("/interpreters/1/try").textarea.text.strip() == "This is letter 2."
    asked = admin.get("/interpreters/1/try?case=1")
    assert asked.textarea.text.strip() == ""
    assert "That case is in the holdout" in asked.text
    assert ["Try this case" in admin.get(f"/batches/1/cases/{case}").text for case in (1, 3)] == [False, True]


def test_sample_leaves_an_interpreter_of_its_name_alone(admin, bench, engine):
    page = admin.get("/")
    name = loading.load(sample_path()).file.name
    with database.writing(engine) as session:
        versions.save(session, None, name, Definition((Input("memo"),), (StepDefinition("Sum", "Add up"),)))
    button = page.select_one("form[action='/jobs/sample'] button").text.strip()
    assert "The sample was not loaded" in admin.press(page, button, 409).text
    assert bench.sql("SELECT count(*) FROM versions UNION ALL SELECT count(*) FROM jobs") == [(1,), (0,)]
