import io
import json

import openpyxl
import pytest

from tests.support.bench import letters, pick, wait_until
from tests.support.provider import refusal, right_answer
from tests.support.stored import play_lane, played, right_answers, store_job
from tests.support.web.visitor import words


def workbook(data):
    return {sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(data))}


def test_page_charts_json_and_excel_give_the_same_figures(visit, bench, engine):
    models = [
        "good",
        bench.model("cheap", price={"input": 0.5, "output": 0.5}),
        bench.model("patchy", price=None),
        "locked",
    ]
    job = store_job(engine, bench.suite(models=models))
    play_lane(engine, job, "good", right_answers(3, 2) | {(1, 1): "close"})
    play_lane(engine, job, "cheap", right_answers(3, 2) | {(1, 1): "no", (2, 2): "no"})
    play_lane(engine, job, "patchy", right_answers(3, 2) | {(3, 2): None})
    play_lane(engine, job, "locked", {}, "failed", "bad_key")
    reviewer = visit("reviewer")
    assert "83.3%" in reviewer.get("/jobs/1").text
    reviewer.press("/jobs/1/steps/1", "Correct C")

    wanted = [
        ("good", 1, 6, 6, 6, 0.006),
        ("cheap", 4 / 6, 4, 6, 6, 0.00075),
        ("patchy", 1, 5, 5, 6, None),
        ("locked", None, 0, 0, 6, 0),
    ]
    keys = ("name", "accuracy", "correct", "graded", "gradable", "cost_usd")
    assert [pick(model, *keys) for model in bench.result("job", "show", 1)["models"]] == wanted
    book = workbook(reviewer.client.get("/jobs/1/report.xlsx").data)
    assert [tuple(None if cell == "—" else cell for cell in row[1:7]) for row in book["Ranking"][1:]] == wanted
    page = reviewer.get("/jobs/1")
    assert [[words(cell) for cell in row.select("th, td")][1:5] for row in page.select(".ranking tbody tr")] == [
        ["good", "100.0% 6 of 6 right", "$2.00", "$0.006"],
        ["cheap", "66.7% 4 of 6 right", "$0.25", "$0.00075"],
        ["patchy", "100.0% 5 of 5 right 1 not graded", "—", "—"],
        ["locked", "— 6 not graded", "—", "$0.00"],
    ]
    assert [words(cell) for cell in page.select(".by-step td")[2:4]] == ["66.7% 2 of 3"] * 2
    accuracy, cost, _ = json.loads(page.select_one("#charts")["data-metrics"])
    # The error is drawn as wrong.
    assert [bar["text"] for bar in accuracy["bars"]] == ["100.0%", "66.7%", "83.3%", "—"]
    assert [pick(bar, "value", "height") for bar in cost["bars"]] == [
        (0.006, 12.5),
        (0.00075, 100),
        (None, None),
        (None, None),
    ]

    details = [dict(zip(book["Details"][0], row, strict=True)) for row in book["Details"][1:]]
    assert [
        sum(row["Model"] == name and row["Final verdict"] == "Correct" for row in details) for name, *_ in wanted
    ] == [6, 4, 5, 0]
    assert pick(details[0], "Automatic grade", "Manual grade", "Marked by") == (
        "Incorrect",
        "Correct",
        "reviewer@example.org",
    )
    bench.curator("job", "export", 1, "report.xlsx")
    assert workbook((bench.folder / "report.xlsx").read_bytes()) == book


def test_large_report_and_regrade_are_left_to_a_supervisor(visit, bench, engine, setting):
    played(bench, engine, {"one": [True, "no"]}, cases=[case | {"source": "=x"} for case in letters(2, 1)])
    member = visit("member")
    direct = workbook(member.client.get("/jobs/1/report.xlsx").data)
    assert (direct["Details"][0][-1], direct["Details"][1][-1]) == ("Extra: source", "=x")
    setting("max_direct_report_rows", 1)
    [address] = {member.press("/jobs/1", "Excel report").address for _ in range(2)}
    assert "No supervisor is running" in member.get(address).text
    bench.start("supervisor")
    wait_until(lambda: "is ready" in member.get(address).text)
    assert workbook(member.client.get(f"{address}/report.xlsx").data) == direct

    form = member.get("/jobs/1/regrade")
    [regrade] = {member.press(form, "Regrade").address for _ in range(2)}
    wait_until(lambda: "0 automatic grades changed" in member.get(regrade).text)
    assert "latest changes" in member.get(address).text
    member.press("/jobs/1/delete", "Delete job 1, Letters")
    assert bench.sql("SELECT * FROM report_parts") == []


@pytest.mark.parametrize(
    ("query", "labels"),
    [
        ("", "L1 L2 L3 L4 L5"),
        ("show=wrong", "L2 L3 L5"),
        ("show=wrong&step=2", "L3"),
        ("show=wrong&model=2", "L3"),
        ("show=wrong&tag=L5", "L5"),
        ("show=errors", "L4"),
        ("show=disagree", "L2 L5"),
        ("show=nobody", "L3"),
        ("show=near_miss", "L5"),
        ("show=x&step=99&model=y&after=-1", "L1 L2 L3 L4 L5"),
    ],
)
def test_matrix_filters(visit, bench, engine, query, labels):
    one = [True, True, "no", True, True, "a", True, None, "answer 1 to letter 5.", True]
    two = [True, True, True, True, True, "b", True, True, True, True]
    played(bench, engine, {"one": one, "two": two}, 2, cases=[case | {"tags": [case["id"]]} for case in letters(5, 2)])
    page = visit("reviewer").get(f"/jobs/1/cases?{query}")
    assert " ".join(words(row.th) for row in page.select(".matrix tbody tr")) == labels
    if not query:
        assert ["".join(sign.text for sign in row.select(".sign")) for row in page.select(".matrix tbody tr")] == [
            "✓✓✓✓",
            "✓✓✗✓",
            "✓✗✓✗",
            "✓✓✓!",
            "✓✓≈✓",
        ]


def test_matrix_pages_keep_their_filter(visit, bench, engine):
    played(bench, engine, {"one": [True, "no"] * 30})
    reviewer = visit("reviewer")
    first = reviewer.get("/jobs/1/cases?show=wrong")
    second = reviewer.follow(first, "Next")
    assert [words(row.th) for row in second.select("tbody tr")] == ["L52", "L54", "L56", "L58", "L60"]
    back = reviewer.follow(second, "Previous")
    assert (words(back.tbody), back.select("[rel=prev]"), second.select("[rel=next]")) == (words(first.tbody), [], [])


def test_step_detail_has_the_prompt_that_was_sent_the_differences_and_every_call(visit, bench):
    replies = [refusal(503, "overloaded", "busy"), "<think>hm</think>answer 1 to litter 1"]
    bench.provider.script = lambda request: replies.pop(0) if replies else right_answer(request)
    bench.run(cases=1, repeats=2)
    reviewer = visit("reviewer")
    signs = reviewer.get("/jobs/1/cases").select(".matrix .sign")
    assert [sign.text for sign in signs] == ["1/2", "2/2"]
    first, second = (reviewer.get(sign["href"]) for sign in signs)
    assert [each.text for each in first.select("mark")] == ["letter", "litter"]
    rows = [[words(cell) for cell in row.select("td")][1:5] for row in first.select(".calls tbody tr")]
    assert (rows[0][0][:14], rows[1]) == ("Rejected (503)", ["Answered by one", "200", "50", "$0.001"])
    assert second.select(".document")[2].text == bench.provider.requests[2].prompt
    assert "does not match" not in second.text
