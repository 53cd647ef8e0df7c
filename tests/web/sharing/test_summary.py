"""What the summary says of each kind of job, and that its figures are the result's own."""

import re

import pytest
from bs4 import BeautifulSoup

from curator_flask.i18n import figures
from tests.eval_logs.files import LOGS
from tests.support.bench import letters
from tests.support.monitors import add_monitor, answers, play_run
from tests.support.stored import mark, play_lane, played, right_answers, store_job
from tests.support.web.office import Office
from tests.support.web.sharing import FULL, MINI, NANO, race, share
from tests.support.web.visitor import Visitor, words

COUNTS = {FULL: 38, MINI: 35, NANO: 20}
GATED = [{"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no CPF", "forbid": "CPF"}]}]


@pytest.fixture
def member(visit):
    return visit("member")


@pytest.fixture
def summary(app, member):
    """Gives a job's summary, as a stranger sees it."""
    return lambda job=1: Visitor(app).get(share(member, job))


def section(page, name):
    return words(page.select_one(f"#{name}"))


def test_rule_gives_the_decision_its_monthly_cost_and_the_next_best(bench, engine, summary):
    race(bench, engine, COUNTS, rule={"min_accuracy": 0.8}, monthly_volume=500, fix_cost_usd=11)
    page = summary()
    assert section(page, "decision") == (
        f"Recommended model {MINI} Accuracy 87.5% 35 of 40 answers "
        "Monthly cost $500 estimated, for 500 cases $1,188 with the cost of corrections "
        "2 models meet the rule. This one gives right results for the least money. "
        "That leaves out the cost of corrections."
    )
    assert section(page, "certainty") == (
        "How sure is this? Not certain: it may fall below the rule's minimum. On new cases, its accuracy will "
        "probably be 73.6% to 94.6%. These cases cannot tell it apart from 1 other model."
    )
    assert section(page, "alternative") == (
        f"Next best choice {FULL} Accuracy: 95.0% Monthly cost: $1,000 ($1,275 with the cost of corrections) "
        "It costs an extra $500 a month. "
        "It gains 7.5 points of accuracy, which may be only luck. It also meets the rule."
    )
    assert "Accuracy: 50.0%, where the rule asks for at least 80%." in section(page, "ranking")
    assert re.fullmatch(r"Figures as of \d+ \w+ \d{4}, \d\d:\d\d \S+\.", words(page.header.p))
    assert page.select("#warnings, #change") == []


def test_every_figure_is_the_one_that_the_result_gives(bench, engine, summary):
    race(bench, engine, COUNTS, monthly_volume=12_000)
    models = bench.result("job", "show", 1)["models"]
    page = summary()
    accuracy_chart, cost_chart = page.select(".bars")
    drawn = zip(page.select("tbody tr"), accuracy_chart.select("li"), cost_chart.select("li"), strict=True)
    for model, (row, accuracy_bar, cost_bar) in zip(models, drawn, strict=True):
        shown = [figures.share(model["accuracy"]), figures.forecast(model["monthly_cost_usd"])]
        assert [words(part) for part in row.select(".name, strong")] == [model["name"], *shown]
        assert [words(bar.strong) for bar in (accuracy_bar, cost_bar)] == shown
        assert words(accuracy_bar.small) == figures.interval(model["accuracy_interval"])
    assert [bar["width"] for bar in page.select("rect.mark")] == ["95.0%", "87.5%", "50.0%", "100.0%", "50.0%", "5.0%"]
    assert figures.interval(models[0]["accuracy_interval"]) in section(page, "certainty")


@pytest.mark.parametrize(
    ("prices", "ticks", "places"),
    [
        ({FULL: 2, MINI: 1}, ["$0.00", "$1,000", "$2,000"], ["50.0%", "100.0%"]),
        ({FULL: 1, MINI: 0.01}, ["$10", "$100", "$1,000"], ["0.0%", "100.0%"]),
        ({FULL: 0.015, MINI: 0.003}, ["$0.00", "$10", "$20"], ["15.0%", "75.0%"]),
    ],
)
def test_points_lie_where_the_axes_say(bench, engine, summary, prices, ticks, places):
    race(bench, engine, {FULL: 38, MINI: 20}, prices=prices)
    plot = summary().select_one(".plot")
    assert [words(text) for text in plot.select("text")][:6] == ["100%", "75%", "50%", *ticks]
    assert [(point["cx"], point["cy"]) for point in plot.select("circle")] == [
        (places[0], "100.0%"),
        (places[1], "10.0%"),
    ]


def test_one_model_on_few_cases_claims_no_lead(bench, engine, summary):
    played(bench, engine, {"one": [True] * 3})
    page = summary()
    assert re.search("too few cases.*only one model", section(page, "certainty"))
    assert page.select("#alternative, .scatter") == []


def test_nobody_qualifying_names_no_choice_and_says_what_is_lacking(bench, engine, summary):
    race(bench, engine, COUNTS, rule={"min_accuracy": 0.99})
    page = summary()
    assert section(page, "decision").startswith("No model qualifies No model meets the rule.")
    assert section(page, "alternative").startswith(f"First in the ranking, but not recommended {FULL}")
    assert section(page, "alternative").endswith("Accuracy: 95.0%, where the rule asks for at least 99%.")
    assert page.select(".chosen") == []


def test_mix_names_the_model_of_each_step(bench, engine, summary):
    steps = [
        {"name": f"Q{n}", "instruction": f"{n}: {{{{text}}}}", "model": name} for n, name in ((1, MINI), (2, NANO))
    ]
    job = store_job(engine, bench.suite(3, steps, [MINI, NANO], as_configured=True))
    play_lane(engine, job, "As configured", right_answers(3, 2))
    for name in (MINI, NANO):
        play_lane(engine, job, name, right_answers(3, 2) | {(1, 1): "no"})
    assert section(summary(), "decision").startswith(f"Best model As configured Q1: {MINI} Q2: {NANO} Accuracy 100.0%")


def test_missing_answers_are_counted_beside_the_accuracy_and_drawn_as_wrong(bench, engine, summary):
    played(bench, engine, {"gappy": [True] * 19 + [None], "poor": [True] * 5 + ["no"] * 15})
    page = summary()
    assert "Accuracy 100.0% 19 of 19 answers 1 answer is missing." in section(page, "decision")
    assert "On shared steps: 26.3% (5 of 19)." in section(page, "ranking")
    assert "Missing answers count as wrong here. 1 gappy 95.0%" in section(page, "charts")
    assert "Accuracy leaves them out." in section(page, "cautions")


def test_gaps_that_could_change_the_winner_name_none(bench, engine, summary):
    played(bench, engine, {"a": [True] * 18 + [None] * 2, "b": ["no"] + [True] * 19})
    page = summary()
    assert section(page, "decision").startswith("No best model yet")
    assert "The missing answers of a could change the decision." in section(page, "cautions")


def test_unknown_price_is_never_drawn_as_free(bench, engine, summary):
    race(bench, engine, {FULL: 38, MINI: 20}, prices={FULL: None, MINI: 1})
    page = summary()
    assert "Cost of 1,000 cases — unknown" in section(page, "decision")
    assert "would cost" not in section(page, "alternative")
    assert [len(bar.select(".mark")) for bar in page.select(".bars")[1].select("li")] == [0, 1]
    assert "Its cost is unknown." in section(page, "ranking")


@pytest.mark.parametrize(
    ("state", "cause", "warning", "note"),
    [
        ("paused", "spending_cap", "The job is not finished, so these figures will change.", "It has not finished."),
        ("interrupted", "stopped", "The job was interrupted", "It was only partly measured."),
    ],
)
def test_unfinished_job_says_so_first(bench, engine, summary, state, cause, warning, note):
    job = store_job(engine, bench.suite(10, 1, ["done", "behind"]))
    play_lane(engine, job, "done", right_answers(10, 1))
    play_lane(engine, job, "behind", right_answers(2, 1), state, cause)
    page = summary()
    assert section(page, "warnings").startswith(warning)
    assert f"behind {note}" in section(page, "ranking")
    assert ("The lead cannot be tested" in section(page, "certainty"), len(page.select(".bars .pale"))) == (True, 2)


def test_job_that_has_not_begun_shows_no_figure(bench, engine, summary):
    store_job(engine, bench.suite(3, 1, ["one", "two"]))
    page = summary()
    assert section(page, "decision") == "No best model Nothing has been graded yet."
    assert {words(cell) for cell in page.select("td")} == {"—"}


def test_open_review_gives_no_accuracy(bench, engine, summary):
    played(bench, engine, {"a": [True, True], "b": [True, "no"]}, grading="manual")
    page = summary()
    assert "still reviewing" in section(page, "warnings")
    assert re.findall(r"\d%|\d of \d", words(page.main)) == []


def test_job_with_no_references_ranks_nobody(bench, engine, summary):
    played(bench, engine, {"a": ["x"], "b": ["y"]}, cases=[letters(1, 1)[0] | {"expected": {}}])
    page = summary()
    assert "no model is ranked" in section(page, "decision")
    assert page.select(".rank, #charts, #alternative") == []


def test_broken_gate_of_the_chosen_model_is_a_warning(bench, engine, summary):
    job = store_job(engine, bench.suite(3, GATED))
    play_lane(engine, job, "one", right_answers(3, 1) | {(1, 1): "CPF"})
    assert section(summary(), "warnings").startswith("one broke a hard gate once.")


def test_demo_models_are_called_fictional(bench, summary):
    bench.run(models=[{"name": "tiny", "provider": "demo", "model": "demo-small"}])
    page = summary()
    assert "prices are invented" in section(page, "warnings")
    assert "tiny (demo)" in section(page, "ranking")


def test_references_that_the_models_agreed_on_are_a_warning(bench, engine, summary):
    played(bench, engine, {name: ["x"] * 8 for name in "ab"}, cases=[case | {"expected": {}} for case in letters(8, 1)])
    bench.curator("job", "references", 1, "--build", "--sample", 5, stdin="1\n" * 5 + "y\n")
    assert "references have been corrected since" in section(summary(), "warnings")
    bench.curator("job", "regrade", 1)
    page = summary()
    assert "3 of the 8 references come from the models' own agreed answers" in section(page, "warnings")
    assert "On people's references: 100.0% (5 of 5)." in section(page, "ranking")


def test_answers_without_references_are_a_caution(bench, engine, summary):
    first, second = letters(2, 1)
    played(bench, engine, {"one": [True, "x"]}, cases=[first, second | {"expected": {}}])
    assert "have no known right answer" in section(summary(), "cautions")


def test_imported_logs_say_whose_grades_they_are(bench, summary):
    bench.curator("import", LOGS / "inspect/large.eval", LOGS / "inspect/small.eval")
    page = summary()
    assert "Accuracy 62.5%" in section(page, "decision")
    assert "come from the logs of Inspect AI." in section(page, "cautions")


def test_dropped_models_are_marked_as_not_comparable(bench, engine, summary):
    page = summary(Office(bench, engine).add_screened_race())
    assert "Dropped after 30 cases." in section(page, "ranking")
    assert "cannot be compared with the others" in section(page, "ranking")
    assert words(page.select_one("#certainty strong")) != "The lead is clear."


def test_change_since_the_baseline_is_the_comparisons_own(bench, engine, summary):
    race(bench, engine, {FULL: 39, MINI: 10, NANO: 5}, monthly_volume=500)
    race(bench, engine, {FULL: 22, MINI: 21, NANO: 6}, monthly_volume=500)
    compared = bench.result("job", "compare", 2)["models"]
    assert [(model["conclusion"], model["after"]["correct"]) for model in compared] == [
        ("worse", 22),
        ("better", 21),
        ("unclear", 6),
    ]
    page = summary(2)
    assert re.search(r"The baseline is job 1, of .*We found no difference", section(page, "change"))
    assert [words(row) for row in page.select(".changes li")] == [
        f"{FULL} Clearly worse Accuracy: 97.5% → 55.0% Monthly cost: $1,000 → $1,000",
        f"{MINI} Clearly better Accuracy: 25.0% → 52.5% Monthly cost: $500 → $500",
    ]
    assert "1 model is not listed" in section(page, "change")
    assert section(page, "warnings").endswith("it fell from 97.5% to 55.0%.")


def test_change_says_what_missing_answers_could_hide(bench, engine, summary):
    played(bench, engine, {"one": [True] * 20})
    played(bench, engine, {"one": [True] * 10 + [None] * 10})
    change = section(summary(2), "change")
    assert "Too many steps missing Accuracy: 100.0% → 100.0%" in change
    assert "Only 10 of the baseline's 20 answers" in change
    assert "accuracy goes from 100.0% to 50.0%." in change


def test_monitors_run_leaves_marks_out_as_the_monitor_does(bench, engine, summary):
    played(bench, engine, {"one": answers(range(1, 11))})
    for case in range(1, 11):
        mark(engine, case, True)
    add_monitor(engine)
    page = summary(play_run(engine, {"one": answers(range(1, 11))}).job_id)
    assert "No clear difference Accuracy: 75.0% → 75.0%" in section(page, "change")
    assert "less accurate" not in words(page)


def test_baselines_choice_is_named_when_it_is_absent_or_worse(bench, engine, summary):
    race(bench, engine, {FULL: 40, MINI: 30})
    add_monitor(engine)
    fallen = play_run(engine, {FULL: answers(range(1, 21)), MINI: answers(range(31, 41))})
    assert section(summary(fallen.job_id), "warnings").endswith("it fell from 100.0% to 50.0%.")
    bench.sql("UPDATE lane_steps SET model_id = NULL WHERE lane_id = 1")
    page = summary(play_run(engine, {MINI: answers(range(31, 41))}).job_id)
    assert f"The baseline chose {FULL}, which this job did not run." in section(page, "warnings")


def test_change_tells_of_a_dearer_or_slower_model_that_was_not_chosen(bench, engine, summary):
    race(bench, engine, {FULL: 40, MINI: 20})
    add_monitor(engine)
    bench.sql("UPDATE models SET rates = ? WHERE name = ?", '{"input": "12000", "output": "12000"}', MINI)

    def slow_down(_job_id):
        bench.sql("UPDATE calls SET duration_s = 9 WHERE lane_id = 4")

    run = play_run(engine, {FULL: answers(), MINI: answers(range(21, 41))}, before_assessing=slow_down)
    change = section(summary(run.job_id), "change")
    assert f"The price of {MINI} has changed." in change
    assert change.endswith("Its cost has risen by half or more. A slow case now takes 9.0 s, up from 0.10 s.")


def test_neither_a_failed_job_nor_a_stand_in_for_a_deleted_one_is_the_baseline(bench, engine, summary):
    for texts in ([True] * 20, [None] * 20, ["no"] * 20):
        played(bench, engine, {"one": texts})
    assert "The baseline is job 1," in section(summary(3), "change")
    bench.sql("UPDATE jobs SET rerun_of_id = 99 WHERE id = 3")
    assert not summary(3).select("#change")


def test_baseline_is_not_compared_while_a_review_is_open(bench, engine, summary):
    for _ in range(2):
        played(bench, engine, {"one": [True]}, grading="manual")
    assert section(summary(2), "change").endswith("cannot be compared until the review is finished.")


def test_file_is_the_same_summary_and_needs_nothing_else(bench, engine, member, api, summary):
    for _ in range(2):
        race(bench, engine, COUNTS, rule={"min_accuracy": 0.8})
    bench.curator("job", "export", 2, "summary.html")
    download = member.client.get(member.get("/jobs/2/share").find("a", string="Download the summary")["href"])
    assert download.headers["Content-Disposition"] == "attachment; filename=Letters.html"
    served = summary(2)
    served.header.p.extract()  # The time at which it was read.
    texts = [(bench.folder / "summary.html").read_text(), download.text, api.client.get("/api/v1/jobs/2/summary").text]
    for text in texts:
        file = BeautifulSoup(text, "html.parser")
        file.header.p.extract()
        assert file.main == served.main
        assert file.select("script, [src], [href]") == []
        assert (".pale .mark" in file.style.text, re.findall(r"url\(|@import|https?:", text)) == (True, [])


def test_export_is_in_the_chosen_language_and_replaces_only_an_earlier_summary(bench, engine):
    race(bench, engine, COUNTS)
    for language_code in ("en", "pt_BR"):
        bench.curator("job", "export", 1, "summary.HTML", "--language", language_code)
    assert "US$ 2.000<" in " ".join((bench.folder / "summary.HTML").read_text().split())
    (bench.folder / "letter.html").write_text("<p>A letter</p>")
    assert "is not replaced" in bench.curator("job", "export", 1, "letter.html", status=2).stderr
    assert (bench.folder / "letter.html").read_text() == "<p>A letter</p>"
