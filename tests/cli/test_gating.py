"""`--fail-on worse` fails a clear loss or a newly broken gate, and its files say why."""

from xml.etree import ElementTree

import pytest

from curator_flask.commands import junit, markdown
from curator_flask.commands.checks import Check
from tests.support.bench import ago
from tests.support.stored import play_lane, played, right_answers, store_job

STEP = {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no secret", "forbid": "SECRET"}]}


def answers(*changed):
    return [*changed, *[True] * (20 - len(changed))]


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        (answers(), answers(), None),
        (answers(), answers(*["no"] * 5), None),
        (answers(), answers(*["no"] * 6), "Accuracy fell from 100.0% to 70.0%"),
        (answers(), answers(None), None),
        (answers(), answers(*[None] * 6), "6 steps are missing"),
        (answers(*[None] * 16), ["no"] * 20, "Only 4 of the 20 steps"),
        (answers(), [None] * 20, "No step was graded in both jobs"),
        (answers("SECRET"), answers("SECRET"), None),
        (answers("SECRET"), answers(True, "SECRET"), "1 case breaks a hard gate"),
    ],
)
def test_what_counts_as_worse(bench, engine, before, after, reason):
    for texts in (before, after):
        job = store_job(engine, bench.suite(20, [STEP]))
        right = right_answers(20, 1)
        play_lane(
            engine,
            job,
            "one",
            {place: right[place] if text is True else text for place, text in zip(right, texts, strict=True)},
        )
    files = ("--markdown", "comment.md", "--junit", "report.xml")
    bench.curator("job", "compare", 1, 2, "--fail-on", "worse", *files, status=1 if reason else 0)
    failures = [failure.text for failure in ElementTree.parse(bench.folder / "report.xml").iter("failure")]
    assert [text.startswith(f"one, against job 1: {reason}") for text in failures] == ([True] if reason else [])
    comment = (bench.folder / "comment.md").read_text()
    assert comment.startswith("### Failed" if reason else "### Passed")
    assert [text for text in ("This is letter", "SECRET") if text in comment] == []


def test_worse_model_cannot_hide_behind_a_new_name_or_a_small_sample(bench, engine):
    played(bench, engine, {"one": answers(), "two": answers()})
    played(bench, engine, {"one": answers(), "other": ["no"] * 20})
    played(bench, engine, {"one": answers(), "other": answers(), "third": ["no"] * 20})
    played(bench, engine, {"one": ["no"] * 5}, cases=20, sample=5)
    printed = [bench.curator("job", "compare", 1, job, "--fail-on", "worse", status=1).stdout for job in (2, 3, 4)]
    reasons = ["Accuracy fell", "no model to compare it with", "Only 5 of the 20 steps"]
    assert [reason in text for reason, text in zip(reasons, printed, strict=True)] == [True] * 3


def test_rerun_fails_when_the_model_has_drifted_and_a_lasting_baseline_is_kept(bench, engine):
    played(bench, engine, {"one": answers()})
    bench.curator("job", "again", 1, "--fail-on", "worse")
    assert bench.sql("SELECT id FROM jobs WHERE is_kept") == []
    bench.sql("UPDATE jobs SET created_at = ? WHERE id = 1", ago(days=2))
    bench.provider.script = lambda _request: "no"
    result = bench.result("job", "again", 1, "--fail-on", "worse", status=1)
    assert result["comparison"]["models"][0]["conclusion"] == "worse"
    assert bench.sql("SELECT id FROM jobs WHERE is_kept") == [(1,)]
    bench.curator("job", "compare", 1, 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--fail-on", "worse"], "needs --baseline"),
        (["--baseline", 9], "no job 9"),
        (["--baseline", 1], "ran another batch"),
        (["--markdown", "cases.jsonl"], "is not an earlier report"),
        (["--junit", "nowhere/report.xml"], "cannot be written"),
    ],
)
def test_gate_that_could_not_work_is_refused_before_anything_is_spent(bench, engine, options, cause):
    played(bench, engine, {"one": [True]}, name="Other")
    assert cause in bench.curator("run", bench.suite(), *options, status=2).stderr
    assert (bench.provider.requests, bench.sql("SELECT count(*) FROM batches")) == ([], [(1,)])


def test_names_stay_text_in_both_files():
    assert markdown.escape("a|b\n<i>[x](https://e.org) @ana") == "a\\|b \\<i\\>\\[x\\](https\\://e.org) @\u2060ana"
    report = ElementTree.fromstring(junit.format_report("<a>", [Check('"&', "]]>\x1b")], output="\x00").encode())
    assert (report.find("*/testcase").get("name"), report.find("*/*/failure").text) == ('"&', "]]>\ufffd")
