"""Commands with `--server`, from a machine that has only a token, against gunicorn and a real supervisor."""

import io
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from zipfile import ZipFile

import openpyxl
import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st

from curator_flask.config import PACKAGE
from tests.support.bench import Bench, by_name, letters, pick
from tests.support.stored import played
from tests.support.web.api import make_token

MANUAL = (PACKAGE.parent / "docs/how-to/check-changes-in-ci.md").read_text(encoding="utf-8")
SHARED_TABLES = ("interpreters", "versions", "steps", "batches", "case_revisions", "reference_answers", "models")
DEMO = {"name": "demo", "provider": "demo", "model": "demo-small"}


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def read_shared(bench):
    return [bench.sql(f"SELECT * FROM {table}") for table in (*SHARED_TABLES, "connections")]


@pytest.fixture
def ci(bench, engine, server):
    """An empty folder with a token, and no key or database."""
    (bench.folder / "ci").mkdir()
    ci = Bench(bench.folder / "ci", bench.provider)
    del ci.env["TEST_KEY"]
    ci.env |= {"CURATOR_DATABASE_URL": "", "CURATOR_TOKEN": make_token(engine), "CURATOR_SERVER": server.url}
    ci.server = ("--server", server.url)
    yield ci
    assert not ci.home.exists()


def test_manuals_example_passes_a_good_prompt_fails_a_worse_one_and_changes_nothing_shared(bench, ci):
    released = example("toml")
    cases = [{"id": f"L{n}", "input": {"letter": f"Letter {n}."}, "expected": {"Kind": "OFICIO"}} for n in range(8)]
    bench.provider.script = lambda request: "OFICIO" if "OFICIO" in request.prompt else "A letter."
    bench.run(cases=cases, steps=tomllib.loads(released)["steps"], models=["gpt-5-mini"], inputs=["letter"])
    bench.sql("UPDATE connections SET name = 'OpenAI'")
    shared = read_shared(bench)

    (ci.folder / "released").mkdir()
    (ci.folder / "released/suite.toml").write_text(released)

    def gate(suite):
        (ci.folder / "suite.toml").write_text(suite)
        env = ci.env | {"PATH": f"{Path(sys.executable).parent}:{ci.env['PATH']}"}
        done = subprocess.run(["sh", "-c", example("sh")], cwd=ci.folder, env=env, capture_output=True, text=True)
        assert (ci.folder / "comment.md").exists(), done.stderr
        return done.returncode, (ci.folder / "comment.md").read_text().partition(":")[0]

    assert gate(released.replace("Answer with", "Reply with")) == (0, "### Passed")
    assert gate(released.replace(", SENTENCA, DESPACHO or OFICIO", "")) == (1, "### Failed")
    assert "Accuracy fell from 100.0% to 0.0%" in (ci.folder / "report.xml").read_text()
    assert len(bench.provider.requests) == 3 * 8  # The released suite never bought its answers again.
    assert read_shared(bench) == shared


def test_commands_print_and_write_what_they_do_on_the_server_itself(bench, engine, ci):
    played(bench, engine, {"one": [True, "no", None]})
    assert ci.result("job", "again", 1, *ci.server)["models"][0]["correct"] == 3
    for command in (["show", 1], ["wait", 2, "--json"], ["compare", 1, 2]):
        assert ci.curator("job", *command, *ci.server).stdout == bench.curator("job", *command).stdout
    assert ci.curator("job", "show", 9, *ci.server, status=2).stderr == bench.curator("job", "show", 9, status=2).stderr
    for name in ("details.jsonl", "report.xlsx"):
        ci.curator("job", "export", 1, name, *ci.server)
    assert list(map(json.loads, (ci.folder / "details.jsonl").read_text().splitlines())) == bench.details(1)
    assert "Summary" in openpyxl.load_workbook(ci.folder / "report.xlsx").sheetnames
    ci.curator("job", "export", 1, "summary.html", "--language", "pt_BR", *ci.server)
    assert "Melhor modelo" in (ci.folder / "summary.html").read_text()

    bench.provider.script = lambda _request: {"ok": True}
    stranger = ci.curator("job", "again", 1, "--server", bench.provider.url, status=2)
    assert "did not answer as Curator Benchmarks does" in stranger.stderr
    ci.env["CURATOR_TOKEN"] = "curator_revoked"
    assert "valid token" in ci.curator("job", "show", 1, *ci.server, status=2).stderr


def test_command_that_is_run_again_waits_for_the_job_that_it_left_running(bench, engine, ci):
    played(bench, engine, {"one": [True] * 3})
    bench.provider.hold((2, 1))
    again = ("job", "again", 1, "--detach", *ci.server)
    assert [ci.curator(*again, *fresh).stdout for fresh in ([], [], ["--fresh"])] == ["2\n", "2\n", "3\n"]


def test_pulled_batch_runs_as_a_copy_with_its_documents_and_recorded_answers(bench, ci):
    local = bench.result("demo", "documents")
    shared = bench.sql("SELECT * FROM batches")
    ci.curator("pull", local["name"], "pulled", *ci.server)
    suite = ci.folder / "pulled/suite.toml"
    answers = {}
    for step in bench.details(1):
        if step["model"] == local["best"]:
            answers.setdefault(step["case"], {})[step["step"]] = step["obtained"]
    lines = [json.dumps({"id": label, "answers": by_step}) for label, by_step in answers.items()]
    (ci.folder / "given.jsonl").write_text("\n".join(lines))
    suite.write_text(
        suite.read_text() + '[[models]]\nname = "given"\nprovider = "recorded"\nanswers = "../given.jsonl"\n'
    )

    remote = by_name(ci.result("run", suite, *ci.server))
    counts = {name: pick(model, "correct", "graded") for name, model in by_name(local).items()}
    counts["given"] = counts[local["best"]]
    assert {name: pick(model, "correct", "graded") for name, model in remote.items()} == counts
    assert bench.sql("SELECT * FROM batches WHERE id = 1") == shared
    assert "--overwrite" in ci.curator("pull", local["name"], "pulled", *ci.server, status=2).stderr


def pack(suite, **files):
    """Pack a suite as a program would that makes none of the command's own checks."""
    suite = {"name": "Letters", "inputs": ["text"], "steps": [{"name": "Q1", "instruction": "{{text}}"}]} | suite
    data = io.BytesIO()
    with ZipFile(data, "w") as archive:
        for name, text in ({"suite.toml": tomli_w.dumps(suite)} | files).items():
            archive.writestr(name, text)
    return data.getvalue()


def post_zip(api, data):
    return api.client.post("/api/v1/suite-runs", data=data, content_type="application/zip")


def send_suite(api, suite, status, **files):
    response = post_zip(api, pack(suite, **files))
    assert response.status_code == status, response.text
    return response.json.get("error", {}).get("message")


def test_server_takes_no_address_or_key_from_a_suite(bench, engine, api):
    played(bench, engine, {"one": [True]})
    shared = read_shared(bench)
    endpoint = {"name": "agent", "provider": "http", "url": bench.provider.url, "body": {"q": "{{prompt}}"}}
    for keys in [
        {"models": [bench.model("one")]},
        {"models": [{"name": "gpt-5", "provider": "openai"}]},
        {"models": [endpoint]},
        {"models": [DEMO | {"api_key_env": "TEST_KEY"}]},
        {"models": [DEMO | {"headers_env": {"x-key": "TEST_KEY"}}]},
        {"models": [DEMO], "judges": [bench.model("umpire")]},
    ]:
        assert "takes no address or key" in send_suite(api, {"batch": "Letters", **keys}, 422)
    assert (read_shared(bench), bench.sql("SELECT count(*) FROM jobs")) == (shared, [(1,)])


def test_server_reads_none_of_its_own_files_for_a_suite(bench, api):
    own_cases = str(bench.suite().with_name("cases.jsonl"))
    assert "has no cases.jsonl" in send_suite(api, {"cases": own_cases, "models": [DEMO]}, 422)
    sent = {"cases.jsonl": json.dumps(letters(1, 1)[0] | {"input": {"text": own_cases}})}
    recorded = {"name": "given", "provider": "recorded", "answers": own_cases}
    assert "has no answers-1" in send_suite(api, {"cases": "c", "models": [recorded]}, 422, **sent)
    send_suite(api, {"cases": "c", "models": [DEMO], "documents": ["text"], "documents_folder": "/"}, 422, **sent)
    assert bench.sql("SELECT * FROM batches") == []


@pytest.mark.parametrize(
    ("steps", "cause"),
    [(["Q1", "Q9"], 'has no step "Q9"'), (["Q2", "Q1"], "runs its steps in the order")],
)
def test_suite_cannot_give_a_stored_batch_another_shape(bench, engine, api, steps, cause):
    played(bench, engine, {"one": [True] * 2}, steps=2)
    suite = {"batch": "Letters", "models": [DEMO], "steps": [{"name": name, "instruction": "A."} for name in steps]}
    assert cause in send_suite(api, suite, 422)


def test_demo_model_of_a_remote_suite_is_the_same_as_the_servers_own(bench, api):
    bench.run(steps=1, models=[DEMO])
    send_suite(api, {"batch": "Letters", "models": [DEMO]}, 201)
    assert [each["kind"] for each in api.get("/jobs/2/comparison", earlier=1)["differences"]] == ["instructions"]


def test_damaged_zip_is_refused_or_runs_but_never_fails_the_server(api):
    whole = pack({"cases": "c", "models": [DEMO]}, **{"cases.jsonl": json.dumps(letters(1, 1)[0])})
    assert post_zip(api, whole).status_code == 201

    @given(st.integers(0, len(whole) - 1), st.binary(max_size=4), st.integers(0, 4))
    def damage(start, new_bytes, lost_count):
        assert post_zip(api, whole[:start] + new_bytes + whole[start + lost_count :]).status_code in (201, 422)

    damage()
