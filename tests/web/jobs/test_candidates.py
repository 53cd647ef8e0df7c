"""Wordings, settings, reuse and extending, on the pages."""

import pytest

from tests.support.bench import letters
from tests.support.provider import right_answer
from tests.support.stored import played, store_job
from tests.support.web.visitor import errors, field_named, in_another_tab, status, words

RUN = "/batches/1/run"
BRIEFLY = "Briefly, Question 2: {{text}}"


@pytest.fixture
def member(visit, bench, engine):
    """With a finished job 1 of four cases and two steps, on the models 1 and 2."""
    played(bench, engine, {"one": [True] * 8, "two": [True] * 8}, 2)
    return visit("member")


def save_wording(member, instruction=BRIEFLY, name="short", query="model=1&model=2"):
    page = member.get(f"{RUN}/wording?{query}")
    return member.press(page, "Save, and add it to the job", name=name, **{field_named(page, "Q2"): instruction})


def start(member, address):
    page = member.get(address)
    return member.press(page, words(page.select("main button")[-1]))


def test_typed_wording_comes_back_ticked_with_the_other_choices_and_can_be_changed_and_removed(member, bench):
    page = save_wording(member)
    assert [box["value"] for box in page.select("[type=checkbox][checked]")] == ["1", "2", "w1"]
    check = member.get(f"{RUN}/check?model=1&model=2&variant=w1")
    assert words(check.select_one("#shared")).startswith("8 of them are the same in several wordings")
    assert words(check.select("main button")[-1]).startswith("Start 24 calls")

    save_wording(member, "Tersely: {{text}}", query="model=1&variant=w1&wording=1")
    member.press(check, words(check.select("main button")[-1]))
    assert bench.sql("SELECT count(*) FROM jobs") == [(1,)]  # What was checked is no longer what would run.
    start(member, check.address)
    page = member.press(f"{RUN}/wording?model=1&variant=w1&wording=1", "Remove this wording")
    assert (page.address, page.select("[name=variant]")) == (f"{RUN}?model=1", [])
    assert "Tersely: {{text}}" in member.get("/jobs/2/record").text


@pytest.mark.parametrize(
    ("instruction", "name", "message"),
    [
        ("Question 2: {{text}}", "same", "Change at least one"),
        ("Question 2: {{letter}}", "typo", "no input or earlier step has that name"),
        ("Why? {{text}}", "SHORT", "Another wording has this name"),
    ],
)
def test_refused_wording_keeps_what_was_typed(member, instruction, name, message):
    save_wording(member)
    page = save_wording(member, instruction, name)
    assert message in " ".join(errors(page).values())
    assert page.select("textarea")[1].text.strip() == instruction


def test_only_versions_of_the_same_shape_are_offered_and_placeholders_follow_a_renamed_step(member, bench, engine):
    def store(first_name, second_instruction, steps=2):
        chain = [
            {"name": first_name, "instruction": "Question 1: {{text}}"},
            {"name": "Q2", "instruction": second_instruction},
        ]
        store_job(engine, bench.suite([{"input": case["input"]} for case in letters(4, 2)], chain[:steps]))

    store("Q1", "Given {{Q1}}: {{text}}")
    save_wording(member, "After {{Q1}}: {{text}}")
    store("Kind", "Question 2: {{text}}")
    assert [box["value"] for box in member.get(RUN).select("[name=variant]")] == ["w1", "v2"]
    job = start(member, f"{RUN}/check?model=1&variant=w1&variant=v2").address.removesuffix("/live")
    record = member.get(f"{job}/record").text
    assert ("After {{Kind}}" in record, "Given {{Kind}}" in record) == (True, True)
    store("Kind", "", steps=1)
    assert member.get(RUN).select("[name=variant]") == []


def test_model_runs_again_with_its_own_settings_and_is_named_if_they_change_nothing(member, bench):
    bench.sql("""UPDATE models SET parameters = '{"temperature": 1.0}'""")
    rows = "other-0-model=1&other-0-temperature=0,5&other-0-reasoning_effort=high&other-1-model=1&other-1-temperature=1"
    assert '"one", "one (temperature 1)"' in member.get(f"{RUN}/check?model=1&{rows}").text
    start(member, f"{RUN}/check?{rows}")
    assert bench.sql("SELECT name, settings FROM lanes WHERE job_id = 2 ORDER BY id")[0] == (
        "one (effort high; temperature 0.5)",
        '{"reasoning_effort": "high", "temperature": 0.5}',
    )
    again = member.follow(member.get("/jobs/2/again"), "Run as things are now")
    assert [words(name) for name in again.select(".model-name")] == [
        "one (effort high; temperature 0.5)",
        "one (temperature 1)",
    ]
    assert "does not have in Settings" in member.get("/jobs/2/models/3/apply").text


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ("other-0-model=1", "other-0-model"),
        ("other-0-temperature=1", "other-0-model"),
        ("other-0-model=9&other-0-temperature=1", "other-0-model"),
        ("other-0-model=1&other-0-temperature=9", "other-0-temperature"),
    ],
)
def test_half_filled_row_of_settings_is_refused_at_its_field(member, row, field):
    assert list(errors(member.get(f"{RUN}/check?model=1&{row}"))) == [field]


def test_saved_answers_are_offered_with_their_price_and_the_link_keeps_every_model(bench, visit):
    bench.run(models=["one", "two"])
    member = visit("member")
    page = member.get(f"{RUN}/check?model=1&model=2&repeats=2")
    offer = words(page.select_one("#saved a"))
    assert offer.startswith("Reuse 12 saved answers (saves about $0.006")
    page = member.follow(page, offer)
    assert words(page.select("main button")[-1]).startswith("Start 12 calls (about $0.006")
    start(member, page.address)
    assert bench.result("job", "wait", 2)["paid_usd"] == 0.012


def test_winning_wording_is_confirmed_on_the_holdout_against_its_own_model(bench, engine, visit):
    cases = [case | {"tags": ["holdout"] if case["id"] == "L3" else []} for case in letters(3, 2)]
    variants = [{"name": "short", "steps": {"Q2": {"instruction": BRIEFLY}}}]
    bench.provider.script = lambda request: "answer 2 to letter 1" if "Briefly" in request.prompt else "no"
    bench.run(cases=cases, variants=variants, models=["one", bench.model("two", price={"input": 9, "output": 90})])
    member = visit("member")
    check = member.follow(member.get("/jobs/1"), "Confirm it on the holdout")
    start(member, check.address)
    result = bench.result("job", "wait", 2)
    assert (result["holdout"], sorted(model["name"] for model in result["models"])) == (True, ["one", "one + short"])
    assert "has been run once already" in member.get(check.address).text
    again = member.follow(member.get("/jobs/1/again"), "Run as things are now")  # The suite's wording comes along.
    assert [words(name) for name in again.select(".model-name")] == ["one", "one + short", "two", "two + short"]


def test_verdict_offers_more_cases_or_else_repeats_and_a_second_press_buys_nothing(visit, bench, engine):
    bench.provider.script = lambda request: "no" if bench.provider.to("two")[:1] == [request] else right_answer(request)
    bench.run(cases=30, steps=1, sample=4, models=["one", "two"])
    member = visit("member")
    page = member.get("/jobs/1")
    assert "The job can grow to 30 cases, which may not be enough" in words(page.select_one("#answer-lead"))
    member.press(page, "Run 26 more cases (about $0.052)")
    assert (
        status(member.press(in_another_tab(page), "Run 26 more cases (about $0.052)"))
        == "The job has that size already."
    )
    assert bench.sql("SELECT count(DISTINCT case_id), max(position) FROM job_cases") == [(30, 30)]

    played(bench, engine, {"one": [True] * 4, "two": [True] * 3 + ["no"]})
    assert (
        words(member.get("/jobs/2").select_one("#answer-lead button")) == "Run each case 3 times in all (about $0.016)"
    )
    assert not visit("reviewer").get("/jobs/2").select("#answer-lead button")
