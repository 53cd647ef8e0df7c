"""Building references from a job's answers, in the pages and at the command line."""

import io
import json

import openpyxl
import pytest

from tests.support import summonses
from tests.support.bench import by_name
from tests.support.web.analyst import confirm, exported, upload, upload_documents
from tests.support.web.visitor import errors, field_named, in_another_tab, words

# Of 6 cases with 3 fields, the models differ on the dates of 2, 4, 5 and 6, and on the amounts of 3 and 6.
OVERVIEW = "/jobs/1/references?sample=5"


@pytest.fixture
def member(bench, visit):
    bench.result("run", summonses.write_suite(bench, has_sheet=False))
    member = visit("member")
    member.press(member.follow(member.get("/jobs/1"), "Build the references"), "Continue")
    return member


def first_choices(page):
    return {radio["name"]: radio["value"] for radio in reversed(page.select(".question [type=radio]"))}


def pass_spot_check(member):
    page = member.get("/jobs/1/references/check?sample=5")
    while page.select(".question"):
        page = member.press(page, "Save Enter", **first_choices(page))
    return page


def typed_right(page):
    """Return what a person who has read the document would type into each of the page's questions."""
    row = summonses.rows(6)[int(page.select_one("[name=case]")["value"])]
    return {
        question.textarea["name"]: row[summonses.HEADER.index(words(question.legend))]
        for question in page.select(".question")
    }


def test_job_with_no_references_ranks_nobody(bench):
    result = bench.result("run", summonses.write_suite(bench, has_sheet=False))
    assert result["recommended"] is None
    assert {(model["rank"], model["accuracy"]) for model in result["models"]} == {(None, None)}


def test_agreement_is_accepted_after_a_spot_check_and_results_keep_it_apart(bench, engine, member):
    overview = member.get(OVERVIEW)
    assert "All the models agree on 12 of the 18 fields." in words(overview)
    assert "Accept" not in words(overview.main)

    overview = pass_spot_check(member)
    assert "(0.0%). Among all the agreed answers, the share is probably 0.0% to 43.5%" in words(overview)
    page = member.follow(member.press(overview, "Accept the other 7"), "Choose the right answers")
    while page.select(".question"):
        assert not any(model in words(page.main) for model in summonses.MODELS)
        page = member.press(page, "Save Enter", **typed_right(page))
    assert "18 of 18 have a reference" in words(page)

    bench.curator("job", "regrade", 1)
    result = bench.result("job", "show", 1)
    models = by_name(result)
    assert [models[name]["correct"] for name in summonses.MODELS] == [6, 5, 2]
    assert (result["agreed_references"], result["unbuilt_references"]) == (7, 0)
    # People settled five cases, and the spot check may have reached the sixth.
    graded = 5 + bool(bench.sql("SELECT 1 FROM agreement_checks WHERE case_position = 1"))
    assert [models[name]["on_peoples_references"] for name in summonses.MODELS] == [
        {"correct": correct, "graded": graded} for correct in (graded, graded - 1, graded - 4)
    ]
    assert "7 of the 18 references come from the models' own agreed answers" in words(member.get("/jobs/1"))

    export = member.client.get("/batches/1/export.zip").data
    summonses.empty_batch(engine)
    confirm(member, upload_documents(member, engine, {"lote.zip": export}, "/batches/2/import"))
    assert "agreed" in str(exported(member, 2))
    assert exported(member, 2) == exported(member, 1)


@pytest.mark.parametrize(("stage", "missing"), [("settled one", 17), ("checked", 13), ("accepted", 6)])
def test_result_is_provisional_until_every_reference_is_built(bench, member, stage, missing):
    if stage == "settled one":
        page = member.get("/jobs/1/references/settle")
        member.press(page, "Save Enter", **typed_right(page))
    else:
        page = pass_spot_check(member)
    if stage == "accepted":
        member.press(page, "Accept the other 7")
    bench.curator("job", "regrade", 1)
    assert bench.result("job", "show", 1)["provisional"]
    caution = f"{missing} references are still to be built"
    assert "provisional" in words(member.get("/jobs/1").select_one("#verdict")).lower()
    for address in ("/jobs/1", "/jobs/1/scorecard", "/jobs/1/mix", "/batches/1/results"):
        assert caution in words(member.get(address))
    assert caution in " ".join(bench.curator("job", "scorecard", 1).stdout.split())


def test_agreed_reference_that_is_edited_in_an_export_becomes_a_persons(member):
    member.press(pass_spot_check(member), "Accept the other 7")
    book = openpyxl.load_workbook(io.BytesIO(member.client.get("/batches/1/export.xlsx").data))
    for row in book.active.iter_rows(min_row=2, min_col=3, max_col=5):
        for cell in row:
            cell.value = cell.value and "N/A"
    book.save(file := io.BytesIO())
    assert "agreed" in str(exported(member))
    confirm(member, upload(member, file.getvalue(), "casos.xlsx"), mode="update")
    assert "agreed" not in str(exported(member))


def test_building_goes_on_after_the_step_is_given_a_schema(member):
    grader_page = member.follow(member.get("/batches/1/settings"), "Change or try Dados")
    member.press(grader_page, "Save, and write the step's JSON schema")
    assert "agree on 12 of the 18 fields" in words(member.get(OVERVIEW))


def test_one_model_under_two_names_does_not_agree(bench):
    bench.provider.script = lambda _request: "Sim"
    bench.run(cases=[{"input": {"text": "a"}}], steps=1, models=[bench.model(name, model="gpt") for name in "ab"])
    assert "agree on 0 of the 1 steps" in bench.curator("job", "references", 1).stdout


def test_reference_that_is_corrected_after_its_spot_check_counts_as_an_error(member):
    page = member.get("/jobs/1/references/check?sample=5")
    field = words(page.select_one(".question legend"))
    case = member.follow(
        member.press(page, "Save Enter", **first_choices(page)), "Correct the case that you just saved"
    )
    member.press(case, "Save", **{field_named(case, field): "N/A"})
    assert "1 of the 1 that were checked had a wrong answer" in words(member.get(OVERVIEW))


def test_agreement_cannot_be_accepted_unchecked(member):
    token = member.get(OVERVIEW).select_one("[name=csrf_token]")["value"]
    member.client.post("/jobs/1/references/accept", data={"csrf_token": token, "count": "12"})
    assert "0 of 18 have a reference" in words(member.get(OVERVIEW))


def test_corrected_spot_check_counts_as_an_error(member):
    page = member.get("/jobs/1/references/check?sample=5")
    member.press(page, "Save Enter", **{page.select_one(".question textarea")["name"]: "N/A"})
    assert "1 of the 5 that were checked had a wrong answer" in words(pass_spot_check(member))


def test_mistyped_date_and_a_second_persons_choice_are_refused(member):
    page = member.get("/jobs/1/references/settle")
    [(box, right_date)] = typed_right(page).items()
    refused = member.press(page, "Save Enter", **{box: "31/02/2026"})
    assert (bool(refused.select(".question .field-error")), refused.textarea.text.strip()) == (True, "31/02/2026")
    member.press(in_another_tab(page), "Save Enter", **{box: right_date})
    late = member.press(in_another_tab(page), "Save Enter", **{box: "01/01/2026"})
    assert "Someone else has just saved a reference" in errors(late)[""]
    assert right_date in str(exported(member)[1])


@pytest.mark.parametrize(("other_answer", "agreed"), [("SIM", 1), ("Não", 0), ("", 0)])
def test_models_agree_only_where_the_grader_passes_every_answer(bench, other_answer, agreed):
    bench.provider.script = lambda request: other_answer if request.model == "c" else "Sim"
    bench.run(cases=[{"input": {"text": "letter 1"}}], steps=1, models=["a", "b", "c"])
    assert f"agree on {agreed} of the 1 steps" in bench.curator("job", "references", 1).stdout


def test_command_builds_and_exports_the_references(bench):
    bench.result("run", summonses.write_suite(bench, 2, has_sheet=False))
    keys = ["y", *["1"] * 5, "e", "2026-03-02"]  # The fields, the spot check, and the one date that differs.
    done = bench.curator("job", "references", 1, "--build", "--export", "casos.jsonl", stdin="\n".join(keys) + "\n")
    assert "0 of the 6 have no reference." in done.stdout
    assert '"data" = { grader = "date", options = { locale = "pt_BR" } }' in done.stdout
    second_case = json.loads((bench.folder / "casos.jsonl").read_text().splitlines()[1])
    assert "2026-03-02" in str(second_case["expected"])
