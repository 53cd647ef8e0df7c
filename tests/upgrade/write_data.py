"""Writes the data that `test_upgrade.py` opens, by using the first release as a small team would.

The files in `format_0001/` were written by commit 459ecc8. To write them again, with PostgreSQL installed:

    mkdir /tmp/release && git archive 459ecc8 | tar -x -C /tmp/release
    PYTHONPATH=/tmp/release .venv/bin/python tests/upgrade/write_data.py tests/upgrade/format_0001

Its imports are that release's, and not this one's.
The keys and the password in them are the tests' own, and guard nothing.
"""

# isort: skip_file
import json
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.postgres import Postgres, programs
from curator_flask.core import migrating
from tests.support.visitor import PASSWORD, Visitor, words

from curator_flask.app import create_app
from tests.support import tools
from tests.support.bench import Bench, letters
from tests.support.judging import judged, verdict
from tests.support.provider import Provider, refusal, right_answer

EMAIL = "ana@example.org"
KEPT_JOBS = range(1, 8)


def reply(request):
    if request.model == "umpire":
        return verdict("incorrect" if "letter 2" in request.prompt else "correct")
    if request.model == "agent":
        return tools.calling("look") if tools.turn_of(request) == 1 else tools.DONE
    if request.model == "two" and request.place == (2, 1):
        return refusal(400, "bad_request")
    if request.model == "two" and request.place in ((1, 2), (3, 1)):
        return "Não sei.\r\nCPF 123-45 𝒳"
    return right_answer(request)


def run_jobs(bench):
    """Run jobs 1 to 8. The last is there to be deleted, so that its id stays used."""
    cases = letters(5, 2)
    cases[0]["tags"] = ["urgente"]
    cases[4]["tags"] = ["holdout"]
    steps = [
        {"name": "Q1", "instruction": "Question 1: {{text}}", "gates": [{"name": "no CPF", "forbid": r"\d{3}-\d\d"}]},
        {"name": "Q2", "instruction": "Question 2: {{text}}"},
    ]
    suite = {"cases": cases, "steps": steps, "models": ["one", "two"], "rule": {"min_accuracy": 0.8}}
    bench.run(**suite, repeats=2)
    bench.result("job", "again", 1)
    bench.run(**suite, holdout=True)
    bench.run(**judged(bench, name="Judged"))
    bench.run(name="Tools", cases=tools.cases(2), steps=[tools.STEP], models=["agent"])
    bench.run(name="Manual", steps=1, grading="manual", models=["one", bench.model("unpriced", price=None)])
    bench.run(name="Capped", cases=4, steps=1, max_cost_usd=0.002, status=1)
    bench.run(name="Deleted", cases=1, steps=1)


def review(bench):
    """Mark answers in the pages, take one as a reference, and delete the last job."""
    bench.curator("user", "add", EMAIL, "--role=admin", "--password-stdin", stdin=PASSWORD)
    ana = Visitor(create_app())
    ana.log_in(EMAIL)

    def step(job, model, case, position):
        query = (
            "SELECT min(step_results.id) FROM step_results JOIN lanes ON lanes.id = lane_id "
            "WHERE job_id = ? AND name = ? AND case_position = ? AND step_position = ?"
        )
        return f"steps/{bench.sql(query, job, model, case, position)[0][0]}"

    ana.press(
        f"/jobs/1/{step(1, 'two', 3, 1)}", "Incorrect I", reason="Não é o órgão.", failure_label="fabricated fact"
    )
    ana.press(f"/jobs/1/{step(1, 'two', 2, 1)}", "Incorrect I", reason="An error is no answer.")
    ana.press(ana.press(f"/jobs/1/{step(1, 'one', 4, 1)}", "Incorrect I"), "Undo my last mark U")
    ana.press(f"/jobs/1/{step(1, 'one', 4, 2)}", "The reference is wrong", reason="See page 2.")
    ana.press(f"/jobs/2/{step(2, 'two', 1, 2)}", "Use this answer as the reference")
    bench.curator("job", "regrade", 2)
    ana.press(f"/jobs/4/review/{step(4, 'one', 2, 1)}?spot=1", "Correct C")
    ana.press(f"/jobs/6/review/{step(6, 'one', 1, 1)}", "Correct C")
    ana.press("/jobs/6/review/finish", "Finish review", others="wrong")
    page = ana.get("/jobs/8/delete")
    ana.press(page, words(page.select("main button")[-1]))


def save(bench, target):
    """Write the data folder, its backup, a dump of it on PostgreSQL, and what the release says that it holds."""
    reported = {job: {"result": bench.result("job", "show", job), "steps": bench.details(job)} for job in KEPT_JOBS}
    (target / "reported.json.xz").write_bytes(lzma.compress(json.dumps(reported, indent=1).encode()))
    bench.curator("backup", target / "backup.zip")
    with tarfile.open(target / "home.tar.xz", "w:xz") as archive:
        for path in [bench.home / "secret.key", *bench.home.glob("curator.db*")]:
            archive.add(path, path.name)
    with Postgres() as server:
        address = server.new_database()
        bench.env |= {"CURATOR_DATABASE_URL": address, "CURATOR_HOME": str(bench.folder / "second home")}
        bench.curator("restore", target / "backup.zip")
        dump = subprocess.check_output([programs() / "pg_dump", "--inserts", "--no-owner", address])
    # Only psql understands these two lines.
    lines = [line for line in dump.split(b"\n") if not line.startswith((b"\\restrict", b"\\unrestrict"))]
    (target / "postgresql.sql.xz").write_bytes(lzma.compress(b"\n".join(lines)))


def main(target):
    assert migrating.revisions() == ["0001"], "Set PYTHONPATH to the first release."
    target.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp())
    os.environ["CURATOR_HOME"] = str(folder / "home")
    bench = Bench(folder, Provider())
    bench.provider.script = reply
    run_jobs(bench)
    review(bench)
    save(bench, target)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
