"""Any set of files is either read or refused in plain words, and never raises anything else."""

import json
from dataclasses import astuple, replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.errors import InputError
from curator_flask.eval_logs.reading import read_logs
from curator_flask.messages import Message
from curator_flask.providers.text import first_unstorable
from tests.eval_logs.files import (
    HarnessRun,
    list_caution_codes,
    load,
    load_json,
    load_members,
    make_file,
    make_zip,
    read_bytes,
    read_refusal,
    zipfile,
)

ODD_VALUES = [None, True, -1, 0, 10**400, 0.5, float("nan"), float("inf"), "", " ", "a\x00\ud800\n", "[1", [], [[]], {}]
ODD_VALUES += [["x"], [{"a": None}], {"a": {}}]


def test_format_is_told_by_content():
    files = [replace(file, name="download") for file in load("inspect/large.eval") + load("inspect/capitals.json")]
    assert {run.task for run in read_logs(files)} == {"sums", "capitals"}


def test_logs_of_different_tools_are_refused():
    refusal = read_refusal(load("inspect/large.eval") + load("promptfoo/sums.json"))
    assert refusal.startswith("inspect/large.eval comes from Inspect AI, and promptfoo/sums.json from promptfoo.")


def test_unknown_scorer_is_refused_with_the_known_ones():
    refusal = read_refusal(load("inspect/large.eval"), "exact")
    assert refusal == 'These logs have no scorer named "exact". They have "match", "includes".'


def test_task_without_the_named_scorer_is_left_out():
    [run] = read_logs(load("inspect/large.eval") + load("inspect/capitals.json"), "includes")
    assert list_caution_codes(run) == ["log_task_left_out"]


def test_two_runs_of_one_model_are_two_lanes():
    runs = read_logs(load("inspect/large.eval") + load("inspect/died.eval"))
    assert [run.model for run in runs] == ["openai-api/mock/large", "openai-api/mock/large (2)"]
    assert "inspect/large.eval" in runs[1].cautions[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is not a log"),
        (b"question,answer\n", "is not a log"),
        (b'{"results": 3}', "is not a log"),
        (b'{"eval": {"task": "sums"', "is damaged or incomplete"),
        (b'{"eval": "\xff"}', "is damaged or incomplete"),
        (b'{"eval": ' + b"[" * 200_000, "is damaged or incomplete"),
        (b'{"eval": ' + b"9" * 5000 + b"}", "is damaged or incomplete"),
        (b'{"eval": {"task": "sums"}}', 'is damaged, or comes from a version that we cannot read: "eval.model"'),
    ],
    ids=range(8),
)
def test_other_file_is_refused_by_name(content, cause):
    assert read_refusal([make_file("mine.json", content)]).startswith(f"mine.json {cause}")


def test_zip_that_is_cut_locked_or_no_log_is_refused():
    data = read_bytes(load("inspect/large.eval")[0])
    assert "cannot be unpacked" in read_refusal([make_file("cut.eval", data[:-100])])
    locked = bytearray(data)
    locked[data.rindex(b"PK\x01\x02") + 8] |= 1  # The directory's flag that the last member is encrypted.
    assert "has a password" in read_refusal([make_file("locked.eval", bytes(locked))])
    assert "not a log of Inspect AI" in read_refusal([make_zip("cases.zip", {"a.json": {}})])


def test_zip_bomb_is_refused(setting):
    setting("max_unpacked_mb", 1)
    members = load_members("inspect/large.eval") | {"samples/5_epoch_1.json": " " * 2_000_000}
    bomb = make_zip("bomb.eval", members, zipfile.ZIP_ZSTANDARD)
    assert bomb.size < 100_000
    assert "limit of 1 MB" in read_refusal([bomb])


def test_large_file_is_refused_unopened():
    file = replace(make_file("large.json", b""), size=10**12, open=None)
    assert "limit of 500 MB" in read_refusal([file])


@pytest.mark.parametrize(
    ("name", "limit", "words"),
    [
        ("max_cases", 3, "3 cases"),
        ("max_repeats", 1, "1 times"),
        ("max_planned_steps", 15, "15 answers"),
        ("max_cell_characters", 10, "10 characters"),
        ("max_models", 1, "1 models"),
    ],
)
@pytest.mark.parametrize("pattern", ["inspect/[ls]*.eval", "promptfoo/sums.json"])
def test_limits_are_the_servers(setting, pattern, name, limit, words):
    setting(name, limit)
    assert f"limit of {words}" in read_refusal(load(pattern))


def test_unstorable_characters_are_replaced():
    document = load_json("inspect/capitals.json")
    document["samples"][0]["output"]["completion"] = "a\x00b\ud800"
    assert read_logs([make_file("log.json", document)])[0].answers[0].text == "a\ufffdb\ufffd"


def walk(value):
    """Yield each container within a JSON value, with each of its keys or indexes."""
    if isinstance(value, dict | list | tuple):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from walk(value[key])


def mutate(document, random):
    for _ in range(random.randint(1, 4)):
        container, key = random.choice(list(walk(document)) or [([None], 0)])
        if random.random() < 0.2:
            del container[key]
        else:
            container[key] = json.loads(json.dumps(random.choice(ODD_VALUES)))


def mutate_inspect(random):
    document = load_json("inspect/capitals.json")
    for sample in document["samples"]:
        # Most of a log is events that are never read, and the mutations would be spent on them.
        sample["events"] = [event for event in sample["events"] if event["event"] == "model"][:1]
    mutate(document, random)
    return [make_file("log.json", document)]


def mutate_zip(random):
    data = bytearray(read_bytes(load("inspect/died.eval")[0]))
    # Half of the changes fall in the directory, at the end.
    start = random.choice([0, data.index(b"PK\x01\x02")])
    data[random.randrange(start, len(data))] = random.randrange(256)
    return [make_file("log.eval", bytes(data))]


def mutate_lm_eval(random):
    log = HarnessRun(*random.choice([("large", "small_sums"), ("base", "capitals"), ("base", "fluency")]))
    mutate(random.choice([log.results, log.lines]), random)
    return log.make_files()


def mutate_promptfoo(random):
    document = load_json("promptfoo/prompts.json")
    del document["results"]["results"][3:]
    mutate(document, random)
    return [make_file("results.json", document)]


def check_promises(run):
    """Check what the types promise of any run."""
    keys = {(answer.case_id, answer.trial) for answer in run.answers}
    assert len(keys) == len(run.answers)
    assert sorted(case.id for case in run.cases) == sorted({case_id for case_id, _trial in keys})
    assert all(case.input and 0 < len(case.id) <= 200 for case in run.cases)
    for answer in run.answers:
        assert 1 <= answer.trial <= run.repeats
        assert (answer.text is None) == bool(answer.error)
        assert answer.text is not None or answer.correct is None
    assert all(isinstance(caution, Message) for caution in run.cautions)
    values = [container[key] for container, key in walk(astuple(run))]
    assert not any(first_unstorable(value) for value in values if isinstance(value, str))


@pytest.mark.parametrize("make_files", [mutate_inspect, mutate_zip, mutate_lm_eval, mutate_promptfoo])
@given(random=st.randoms(use_true_random=True))
def test_mutated_log_is_read_or_refused(make_files, random):
    try:
        runs = read_logs(make_files(random))
    except InputError:
        return
    for run in runs:
        check_promises(run)
