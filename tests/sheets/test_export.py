import openpyxl
import pytest

from curator_flask.sheets.exports import ranking_sheet
from tests.support.bench import letters, pick
from tests.support.provider import Http, completion, right_answer
from tests.support.stored import play_lane, right_answers, store_job


def test_report_keeps_text_as_text_and_agrees_with_the_json(bench, engine):
    answers = ["=SUM(A1)", "#REF!", "0042", "a\x01\ufffeb", "😀" * 20_000, "answer 1 to letter 6"]
    job = store_job(engine, bench.suite(6, 1, ["=model"]))
    play_lane(engine, job, "=model", {(case, 1): text for case, text in enumerate(answers, 1)})
    bench.curator("job", "export", job, "report.xlsx")

    book = openpyxl.load_workbook(bench.folder / "report.xlsx")
    assert book.sheetnames == ["Summary", "Ranking", "Details"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type in ("f", "e")]
    obtained = [cell.value for cell in book["Details"]["F"][1:]]
    assert obtained[:4] == ["=SUM(A1)", "#REF!", "0042", "a\ufffd\ufffdb"]
    assert obtained[4].endswith("limit]")
    assert len(obtained[4].encode("utf-16-le")) <= 2 * 32_767
    [model] = bench.result("job", "show", job)["models"]
    keys = ("rank", "name", "correct", "graded", "gradable", "cost_usd", "duration_s")
    row = [cell.value for cell in book["Ranking"][2]]
    assert row[:2] + row[3:8] == [model[key] for key in keys] == [1, "=model", 1, 6, 6, 0.006, 12.3]


def test_unusable_report_path_is_refused_before_any_call(bench):
    assert "cannot be written" in bench.curator("run", bench.suite(), "--xlsx", "no/such.xlsx", status=2).stderr
    assert bench.provider.requests == []


def test_report_replaces_an_earlier_report_and_never_a_case_file(bench, engine):
    suite = bench.suite()
    play_lane(engine, store_job(engine, suite), "one", right_answers(3, 2))
    for name in ("report.xlsx", "details.jsonl") * 2:
        bench.curator("job", "export", 1, name)
    [cases] = set(bench.folder.glob("*.jsonl")) - {bench.folder / "details.jsonl"}
    (workbook := openpyxl.Workbook()).create_sheet("Ranking")
    workbook.save(book := bench.folder / "letters.xlsx")
    before = cases.read_bytes(), book.read_bytes()
    for command in (("job", "export", 1, cases), ("job", "export", 1, book), ("run", suite, "--xlsx", book)):
        assert "is not an earlier report" in bench.curator(*command, status=2).stderr
    assert ((cases.read_bytes(), book.read_bytes()), bench.provider.requests) == (before, [])


def test_details_pair_each_answer_with_its_own_case(bench, engine):
    cases = [case | {"tags": [case["id"]]} for case in letters(120, 1)]
    play_lane(engine, store_job(engine, bench.suite(cases, 1)), "one", right_answers(120, 1))
    found = [pick(row, "case", "tags", "reference", "obtained") for row in bench.details(1)]
    assert found == [(case["id"], case["tags"], *[case["expected"]["Q1"]] * 2) for case in cases]


def test_details_add_up_to_the_ranking_when_a_failed_call_was_billed(bench):
    replies = [Http(completion("half an answer", finish="error"))]
    bench.provider.script = lambda request: replies.pop() if replies else right_answer(request)
    bench.curator("run", bench.suite(2, 1), status=1)
    bench.curator("job", "retry", 1)
    bench.curator("job", "wait", 1)
    bench.curator("job", "export", 1, "report.xlsx")
    book = openpyxl.load_workbook(bench.folder / "report.xlsx")
    costs = [
        [row[header.index(title)] for row in rows]
        for title, (header, *rows) in (
            ("Estimated cost of this job (US$)", book["Ranking"].values),
            ("Estimated cost (US$)", book["Details"].values),
        )
    ]
    assert costs == [[0.003], [0.002, 0.001]]


@pytest.mark.parametrize(
    ("shares", "wanted"), [([1.0, 0.0, 0.999], "0.0%_W"), ([2099 / 2100, 0.5], "0.00%_W"), ([1e-5], "0.000%_W")]
)
def test_only_all_shows_as_a_hundred_percent_and_only_none_as_zero(shares, wanted):
    assert ranking_sheet.choose_percent_format(shares, places=1) == wanted
