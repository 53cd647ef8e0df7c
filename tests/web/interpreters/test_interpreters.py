import re

import pytest

from tests.support.bench import wait_until
from tests.support.letters import HEADER
from tests.support.provider import refusal, right_answer
from tests.support.stored import store_job
from tests.support.web.analyst import confirm, empty_batch, exported, upload
from tests.support.web.visitor import errors, field_named, status, words

CASE = ("A", {"ofício": "one", "nota": "n"}, {"Espécie": "X", "Órgão": "P"}, [])


@pytest.fixture
def member(visit, engine):
    empty_batch(engine)
    member = visit("member")
    confirm(member, upload(member, [[*HEADER[:4], "nota"], ["A", "one", "X", "P", "n"]]))
    return member


def test_steps_are_added_moved_previewed_and_saved_once(visit, bench):
    member = visit("member")
    first = {"name": "Mine", "inputs-0-title": "carta", "steps-0-title": "B", "steps-0-instruction": "Use {{A}} {x}"}
    page = member.press("/interpreters/new", "Add a step", **first)
    page = member.press(
        page, "Save", **{"steps-1-title": "A", "steps-1-instruction": "Read\r\nit", "steps-1-temperature": "0,5"}
    )
    assert "has not answered yet" in errors(page)["steps-0-instruction"]
    page = member.press(member.press(page, "Move up step 2"), "Preview the prompts")
    assert [each.text for each in page.select(".document")] == [
        "Read\nit\n\ncarta:\n‹carta›",
        "Use ‹the answer of A› {x}\n\ncarta:\n‹carta›",
    ]
    assert bench.sql("SELECT id FROM versions") == []
    assert [member.press(page, "Save").address for _ in range(2)] == ["/interpreters/1"] * 2
    assert bench.sql("SELECT name, parameters FROM steps ORDER BY position") == [
        ("A", '{"temperature": 0.5}'),
        ("B", "{}"),
    ]


@pytest.mark.parametrize(
    ("field", "typed", "words"),
    [
        ("steps-0-title", "OFICIO", "already has this name"),
        ("inputs-0-title", "{{a}}", "without { and }"),
        ("steps-0-instruction", " ", "Enter what"),
        ("steps-0-instruction", "{{oficios}}", "no input or earlier step"),
        ("steps-1-json_schema", "{", "not JSON"),
        ("steps-1-json_schema", "[1]", "one JSON object"),
        ("steps-1-temperature", "9", "from 0 to 2"),
    ],
)
def test_fault_is_shown_at_its_field(member, field, typed, words):
    assert words in errors(member.press("/interpreters/1", "Save", **{field: typed}))[field]


def test_cases_follow_renamed_and_moved_steps_and_inputs(member, bench):
    member.press("/interpreters/1", "Save", **{"steps-0-instruction": "{{oficio}} {{nota}}"})
    swapped = {"inputs-0-title": "carta", "steps-0-title": "Espécie", "steps-1-title": "Tipo"}
    page = member.press(member.press("/interpreters/1", "Move down step 1"), "Save", **swapped)
    assert page.select_one("#steps-1-instruction").text.strip() == "{{carta}} {{nota}}"
    assert exported(member) == [("A", {"carta": "one", "nota": "n"}, {"Espécie": "P", "Tipo": "X"}, [])]
    assert bench.sql("SELECT count(*) FROM case_revisions") == [(1,)]


def test_batch_says_what_a_change_left_missing_and_restoring_brings_it_back(member):
    page = member.press(member.press(member.press("/interpreters/1", "Remove step 2"), "Add a step"), "Add an input")
    new = {"inputs-1-title": "Nota", "inputs-2-title": "anexo", "steps-1-title": "Prazo", "steps-1-instruction": "c"}
    member.press(member.press(page, "Add an input"), "Save", **new)
    gaps = words(member.get("/batches/1").select_one(".banner"))
    assert re.findall('"(.+?)"', gaps) == ["anexo", "Prazo"]
    case = member.get("/batches/1/cases/1")
    member.press(case, "Save", **{field_named(case, "Prazo"): "5"})

    changes = member.get("/interpreters/1/versions")
    assert [words(each) for each in changes.select("h3")] == [
        "Inputs",
        'Added the step "Prazo"',
        'Removed the step "Órgão"',
    ]
    assert "Version 3" in status(member.press("/interpreters/1/versions?number=1", "Restore version 1"))
    assert exported(member) == [("A", {"ofício": "one", "Nota": "n"}, *CASE[2:])]


def test_frozen_batch_stays_as_it_was_until_it_is_unfrozen(member):
    member.press("/batches/1/settings", "Save", instructions="frozen")
    member.press(member.press("/interpreters/1", "Remove step 1"), "Save", **{"inputs-0-title": "carta"})
    member.press("/batches/1/settings", "Save", name="Renamed")
    assert exported(member) == [CASE]
    member.press("/batches/1/settings", "Save", instructions="current")
    assert exported(member) == [("A", {"carta": "one", "nota": "n"}, {"Órgão": "P"}, [])]


def test_editor_that_was_overtaken_says_so_and_keeps_what_was_typed(member, bench):
    page = member.get("/interpreters/1")
    member.press(page, "Save", **{"steps-0-instruction": "theirs"})
    refused = member.press(page, "Save", **{"steps-0-instruction": "mine"})
    assert "Someone saved version 2" in errors(refused)[""]
    copy = member.press(member.press(refused, "Save"), "Duplicate this interpreter")
    assert words(copy.h1) == "Letters (copy)"
    assert bench.sql("SELECT instruction FROM steps WHERE position = 1 ORDER BY id") == [
        ("a",),
        ("theirs",),
        ("mine",),
        ("mine",),
    ]


def test_one_case_is_tried_once_and_its_answer_outlives_a_failed_step(visit, bench, engine):
    bench.run()
    bench.provider.script = lambda request: (
        right_answer(request) if "Question 1" in request.prompt else refusal(400, "x", "too long")
    )
    member, before = visit("member"), len(bench.provider.requests)
    form = member.get("/interpreters/1/try?case=2")
    [address] = {member.press(form, "Make 2 calls").address for _ in range(2)}
    assert "No supervisor is running" in member.get(address).text
    bench.start("supervisor")
    wait_until(lambda: not member.get(address).select("[data-poll]"))
    first, second = member.get(address).select("section.card")
    assert "Correct" in words(first)
    assert first.select(".document")[1].text == "answer 1 to letter 2"
    assert "too long" in words(second)
    assert [step.select(".document")[-1].text for step in (first, second)] == [
        each.prompt for each in bench.provider.requests[before:]
    ]


def test_try_whose_process_is_killed_keeps_its_answer_and_is_not_run_again(visit, bench, engine):
    store_job(engine, bench.suite())
    bench.curator("job", "stop", 1)
    member = visit("member")

    def script(request):
        if "Question 2" in request.prompt:
            next(each for each in bench.processes() if "curator_flask.tasks" in each.cmdline()).kill()
        return right_answer(request)

    bench.provider.script = script
    address = member.press("/interpreters/1/try", "Make 2 calls").address
    bench.start("supervisor")
    wait_until(lambda: "stopped before it finished" in member.get(address).text)
    assert ("answer 1 to letter 1" in member.get(address).text, len(bench.provider.requests)) == (True, 2)


def test_placeholders_follow_steps_of_one_name_when_they_are_moved(member, bench):
    typed = {
        "steps-0-title": "Get",
        "steps-1-title": "Get",
        "steps-2-title": "Use",
        "steps-2-instruction": "{{Get}}/{{Get (2)}}",
    }
    page = member.press(member.press(member.press("/interpreters/1", "Add a step"), "Save", **typed), "Move up step 2")
    for _ in range(2):
        assert member.press(page, "Save").select_one("#steps-2-instruction").text.strip() == "{{Get (2)}}/{{Get}}"
    assert bench.sql("SELECT count(*) FROM versions") == [(3,)]


def test_case_form_that_was_open_while_the_interpreter_changed_drops_nothing_in_silence(member):
    case = member.get("/batches/1/cases/1")
    member.press(member.press("/interpreters/1", "Add an input"), "Save", **{"inputs-1-title": "Nota"})
    member.press(case, "Save", **{field_named(case, "nota"): "edited"})
    assert exported(member)[0][1] == {"ofício": "one", "Nota": "edited"}
    case = member.get("/batches/1/cases/1")
    member.press(member.press("/interpreters/1", "Remove step 2"), "Save")
    assert "removed meanwhile" in errors(member.press(case, "Save"))[""]


def test_try_saves_its_call_in_flight_when_the_supervisor_is_stopped(visit, bench, engine):
    store_job(engine, bench.suite())
    bench.curator("job", "stop", 1)
    member = visit("member")
    address = member.press("/interpreters/1/try", "Make 2 calls").address

    def script(request):
        next(each for each in bench.processes() if "curator_flask.tasks" in each.cmdline()).terminate()
        supervisor.terminate()
        return right_answer(request)

    bench.provider.script = script
    supervisor = bench.start("supervisor")
    assert supervisor.wait(60) == 0
    page = member.get(address).text
    assert ("answer 1 to letter 1" in page, "stopped before" in page, len(bench.provider.requests)) == (True, True, 1)
