"""A cell's value on its way from an upload to a grader that is chosen afterwards."""

from datetime import date

from tests.support.web.analyst import confirm, upload
from tests.support.web.visitor import field_named, words
from tests.support.workbooks import xlsx


def test_date_cell_keeps_its_day_through_an_edit_and_a_change_of_grader(visit, bench):
    bench.provider.script = lambda request: "02/04/2026" if request.model == "right" else "04/02/2026"
    bench.run(cases=1, steps=1, models=("right", "swapped"))
    member = visit("member")
    member.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = "en-US"
    book = xlsx([["label", "text", "Q1"], ["A", "When?", (date(2026, 4, 2), "mm-dd-yy")]])
    confirm(member, upload(member, book, "a.xlsx"), mode="replace")

    [(case_id,)] = bench.sql("SELECT id FROM cases WHERE position IS NOT NULL")
    editor = member.get(f"/batches/1/cases/{case_id}")
    assert editor.select_one(f"[name={field_named(editor, 'Q1')}]").text.strip() == "4/2/2026"
    member.press(editor, "Save", label="Renamed")
    grader = member.follow(member.follow(member.get("/batches/1/settings"), "Change or try Q1"), "Date")
    member.press(grader, 'Use "Date"', **{"option-locale": "pt_BR"})

    check = member.get("/batches/1/run/check?model=1&model=2")
    member.press(check, words(check.select_one("main button.primary")))
    result = bench.result("job", "wait", 2)
    assert {model["name"]: model["correct"] for model in result["models"]} == {"right": 1, "swapped": 0}
    assert {(row["case"], row["reference"]) for row in bench.details(2)} == {("Renamed", "4/2/2026")}
