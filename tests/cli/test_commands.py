import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest

from tests.support.bench import CURATOR, letters, wait_until
from tests.support.provider import right_answer


def test_demo_ranks_three_models_of_differing_skill_and_leaves_no_process(bench):
    printed = bench.curator("demo").stdout
    result = bench.result("job", "show", 1)
    assert [model["name"] for model in result["models"]] == ["demo-large", "demo-medium", "demo-small"]
    assert 1 > result["models"][0]["accuracy"] > result["models"][1]["accuracy"] > result["models"][2]["accuracy"] > 0
    assert "Best model: demo-large (demo)\nAccuracy: 83.3%" in printed
    assert "prices and speeds are invented" in printed
    assert "Sample letters" in bench.curator("job", "list").stdout
    wait_until(lambda: not bench.processes())


def test_table_shows_counts_beside_the_percentage_and_names_as_typed(bench):
    bench.provider.script = lambda request: "no" if request.place == (1, 1) else right_answer(request)
    lines = bench.curator("run", bench.suite(4, 2, ["[red]a[/] :smile:"])).stdout.splitlines()
    assert any(" ".join(line.split()).startswith("1 [red]a[/] :smile: 87.5% $2.00 7 8 of 8 $0.008 ") for line in lines)


def test_terminal_shows_a_bar_for_each_model(bench):
    screen, terminal = pty.openpty()
    command = [CURATOR, "run", bench.suite(models=["alpha", "beta"]), "--json"]
    env = bench.env | {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
        assert json.load(process.stdout)["state"] == "completed"
    os.close(screen)
    assert all(words in shown for words in (b"alpha", b"beta", b"0/6", b"6/6"))


@pytest.mark.first_start
def test_cases_prints_json_lines_and_needs_no_key_or_database(bench):
    del bench.env["TEST_KEY"]
    printed = bench.curator("cases", bench.suite()).stdout
    assert [json.loads(line) for line in printed.splitlines()] == [case | {"tags": []} for case in letters(3, 2)]
    assert not bench.home.exists()


def test_grade_prints_a_verdict_for_each_line(bench):
    pairs = [("acao", "Ação"), ("a", "b"), (" ", "x"), ({"n": 1}, '{"n": 1.0}'), ("x", '{"\\ud800": "x"}')]
    lines = "".join(json.dumps({"reference": reference, "answer": answer}) + "\n" for reference, answer in pairs)
    printed = bench.curator("grade", "--options", '{"ignore_accents": true}', stdin=lines).stdout
    assert [json.loads(line)["correct"] for line in printed.splitlines()] == [True, False, None, True, True]


def test_users_own_runner_file_is_not_taken_for_ours(bench):
    (bench.folder / "runner.py").write_text("raise SystemExit('the wrong runner')")
    assert bench.run()["state"] == "completed"


def test_suite_says_what_columns_of_other_names_stand_for(bench):
    (bench.folder / "own.csv").write_text("Nº;Íntegra;Classe;Região;tags\n7;A letter;X;Sul;old\n")
    columns = {"nº": "label", "INTEGRA": "text", "Classe": "Q1", "Região": "tags"}
    line = json.loads(bench.curator("cases", bench.suite(steps=1, columns=columns), "--file", "own.csv").stdout)
    assert line == {"id": "7", "input": {"text": "A letter"}, "expected": {"Q1": "X"}, "tags": ["Sul", "old"]}
    assert '"Q9" is not an input' in bench.curator("cases", bench.suite(columns={"Classe": "Q9"}), status=2).stderr
