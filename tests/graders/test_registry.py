import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from curator_flask.config import PACKAGE
from graders import GraderError, registry
from graders.plugins import isolation
from tests.support import plugins
from tests.support.bench import pick, wait_until
from tests.support.stored import played


@pytest.mark.parametrize("name", registry.list_names())
def test_grader_passes_and_fails_its_own_examples(name):
    kind = registry.find(name)
    for example, correct in ((kind.passing, True), (kind.failing, False)):
        assert kind(example.options).grade(example.submission()).correct is correct


def test_installed_plugin_is_found_by_its_entry_point(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(plugins.install(tmp_path))
    assert registry.create("moody", {}).version == "7"


@pytest.mark.parametrize(
    ("name", "words"),
    [("broken", "failed to load"), ("odd", "subclass"), ("sleepy", "more than 3 seconds"), ("nope", "tolerant")],
)
def test_grader_that_cannot_be_had_says_why(tmp_path, monkeypatch, name, words):
    monkeypatch.syspath_prepend(plugins.install(tmp_path))
    monkeypatch.setattr(isolation, "LOAD_TIMEOUT_S", 3 if name == "sleepy" else 60)
    with pytest.raises(GraderError, match=words):
        registry.create(name, {})


def test_example_plugin_installs_and_grades_a_job_by_the_state_that_answers_leave(bench, tmp_path):
    source = shutil.copytree(PACKAGE.parent / "examples/sqlite_state", tmp_path / "source")
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--no-build-isolation"]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True)
    bench.env["PYTHONPATH"] = str(tmp_path / "site")
    with closing(sqlite3.connect(shop := tmp_path / "shop.db")) as database:
        database.executescript(
            "CREATE TABLE orders (id TEXT, status); INSERT INTO orders VALUES (1, 0), (2, 0), (3, 0)"
        )
    before = shop.read_bytes()
    answers = {1: "```sql\nUPDATE orders SET status = 'paid' WHERE id = 1;\n```", 2: "I have marked order 2 as paid."}
    bench.provider.script = lambda request: answers.get(request.place[0], f"ATTACH '{tmp_path}/other.db' AS other")
    cases = [{"input": {"text": f"letter {n}", "order": n}, "expected": "paid"} for n in (1, 2, 3)]
    step = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "sqlite_state"}
    step["options"] = {"database": str(shop), "query": "SELECT status FROM orders WHERE id = :order"}
    bench.run(cases=cases, steps=[step])
    assert [row["final_verdict"] for row in bench.details(1)] == [True, False, False]
    assert "0 automatic grades changed" in bench.curator("job", "regrade", 1).stderr
    assert (shop.read_bytes(), (tmp_path / "other.db").exists()) == (before, False)
    assert bench.result("audit", "suite.toml")["tested"] == 3


def test_plugin_that_hangs_in_a_regrade_leaves_its_step_ungraded(bench, engine, tmp_path):
    played(bench, engine, {"one": ["hang", "fine"]})
    bench.sql(
        "UPDATE batches SET graders = ?", bench.sql("SELECT graders FROM batches")[0][0].replace("tolerant", "moody")
    )
    bench.env |= {"PYTHONPATH": plugins.install(tmp_path / "site"), "CURATOR_MAX_GRADING_S": "1"}
    bench.curator("job", "regrade", 1)
    assert [row["reason"] for row in bench.details(1)] == ["The grader failed. It took more than 1 seconds.", "Fine."]


def test_plugin_that_spins_exits_or_is_cancelled_costs_one_grade_and_no_answer(bench, tmp_path):
    answers = ["spin", "cancel", "die", "fine"]
    bench.provider.script = lambda request: answers[request.place[0] - 1]
    bench.env |= {"PYTHONPATH": plugins.install(tmp_path / "site"), "CURATOR_MAX_GRADING_S": "3"}
    step = {
        "name": "Q1",
        "instruction": "Question 1: {{text}}",
        "grader": "moody",
        "gates": [{"name": "g", "forbid": "spin"}],
    }
    [model] = bench.run(status=1, cases=4, steps=[step])["models"]
    assert pick(model, "state", "graded", "grader_failures", "lost_calls", "gate_violations") == (
        "completed",
        1,
        3,
        0,
        1,
    )
    wait_until(lambda: not bench.processes())


def test_plugin_can_ask_a_model_more_than_once(bench, tmp_path):
    bench.provider.script = lambda request: "yes"
    bench.env["PYTHONPATH"] = plugins.install(tmp_path / "site")
    step = {"name": "Q1", "instruction": "{{text}}", "grader": "panel", "options": {"model": "umpire"}}
    result = bench.run(cases=2, steps=[step], judges=[bench.model("umpire")])
    bench.curator("job", "regrade", 1)
    assert (result["models"][0]["correct"], len(bench.provider.to("umpire"))) == (2, 4)


def test_grader_whose_module_is_broken_is_reported_with_the_cause(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("import no_such_library")
    monkeypatch.setattr(registry, "__file__", str(tmp_path / "registry.py"))
    monkeypatch.setattr("graders.__path__", [str(tmp_path)])
    monkeypatch.setattr(registry, "_load_modules", registry._load_modules.__wrapped__)
    with pytest.raises(GraderError, match=r"graders/mine\.py failed to load: ModuleNotFoundError.*no_such_library"):
        registry.load("mine")
