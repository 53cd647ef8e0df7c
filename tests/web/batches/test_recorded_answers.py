"""A batch takes recorded answers from a file or from a column, and its jobs can then run them."""

import io
import json
from types import SimpleNamespace

from curator_flask.db import database
from curator_flask.jobs.lookup import find_job
from curator_flask.references import agreement
from tests.support.bench import by_name, pick
from tests.support.stored import played
from tests.support.web.analyst import confirm, empty_batch, exported, upload
from tests.support.web.visitor import errors, field_named, words

PAGE = "/batches/1/answers"


def add_file(visitor, *lines, name="Production"):
    data = "\ufeff" + "".join(json.dumps(line) + "\r\n" for line in lines)
    return visitor.press(PAGE, "Add the answers", name=name, file=(io.BytesIO(data.encode()), "answers.jsonl"))


def right(case):
    return {"id": f"L{case}", "answers": {"Q1": f"answer 1 to letter {case}"}}


def run(bench, visitor, recording_id, status=0):
    live = visitor.press(f"/batches/1/run/check?model=r{recording_id}", "Grade the recorded answers")
    return by_name(bench.result("job", "wait", live.address.split("/")[2], status=status))


def test_file_becomes_a_model_whose_results_outlive_its_removal(bench, engine, admin):
    played(bench, engine, {"one": [True] * 2})
    assert "Line 2" in errors(add_file(admin, right(1), {"id": "L2"}))["file"]
    page = add_file(admin, right(1), right(2), right(7))
    assert "Recorded 2 answers" in page.text
    assert "L7" in page.text
    assert "Production (2)" in add_file(admin, right(1)).text
    [(recording_id,), _second] = bench.sql("SELECT id FROM recordings ORDER BY id")
    assert run(bench, admin, recording_id)["Production"]["correct"] == 2

    assert "3 recorded answers" in admin.get("/batches/1/delete").text
    admin.press(f"{PAGE}/{recording_id}/remove", "Remove Production")
    assert [words(name) for name in admin.get(PAGE).select(".entry strong")] == ["Production (2)"]
    assert bench.result("job", "again", 2)["models"][0]["correct"] == 2
    assert bench.provider.requests == []


def test_recorded_answers_are_no_second_opinion_on_a_reference(bench, engine, admin):
    played(bench, engine, {"one": [True]})
    for _ in range(2):
        add_file(admin, right(1))
    live = admin.press("/batches/1/run/check?model=r1&model=r2", "Grade the recorded answers")
    bench.curator("job", "wait", live.address.split("/")[2])
    with database.reading(engine) as session:
        assert not agreement.can_agree(session, find_job(session, 2), [SimpleNamespace(position=1)])


def test_answer_does_not_count_for_a_case_whose_inputs_have_changed(bench, engine, admin):
    played(bench, engine, {"one": [True] * 2})
    add_file(admin, right(1), right(2))
    page = admin.get(admin.get("/batches/1").select_one(".case-cards h2 a")["href"])
    admin.press(page, words(page.select_one("main .button.primary")), **{field_named(page, "text"): "Another letter."})
    run(bench, admin, 1, status=1)
    assert [step["status"] for step in bench.details(2)] == ["error", "answered"]
    assert "inputs have changed" in bench.details(2)[0]["error"]


def test_columns_of_a_sheet_become_one_model_and_reach_no_prompt(bench, engine, admin):
    empty_batch(engine)
    rows = [
        ["label", "ofício", "Espécie", "Órgão", "robô: espécie", "robô: órgão"],
        ["A", "Cite-se.", "CITAÇÃO", "TRT", "citação", "TJ"],
        [],
        ["B", "Intime-se.", "INTIMAÇÃO", "STF", "", "STF"],
    ]
    mapping = upload(admin, rows)
    page = confirm(admin, mapping, **{"use-4": "answer", "use-5": "answer"})
    assert 'Recorded 3 answers as "Production"' in page.text
    assert "robô" not in admin.client.get("/batches/1/export.jsonl").text
    assert pick(run(bench, admin, 1, status=1)["Production"], "correct", "graded", "errors") == (2, 3, 1)


def test_sheet_of_labels_and_answers_leaves_the_inputs_as_they_are(bench, engine, admin):
    played(bench, engine, {"one": [True] * 2})
    cases = exported(admin)
    mapping = upload(admin, [["Nome", "Resposta da produção"], ["L1", "answer 1 to letter 1"], ["L2", "no"]])
    assert mapping.select_one("[name=mode][checked]")["value"] == "update"
    confirm(admin, mapping, **{"use-1": "answer"})
    assert exported(admin) == cases
    assert pick(run(bench, admin, 1)["Resposta da produção"], "correct", "graded") == (1, 2)
