"""The stops for answers that were given elsewhere, and for other tools' logs."""

import io
import json

from tests.eval_logs.files import LOGS
from tests.support.web.analyst import upload
from tests.support.web.office import CASES
from tests.support.web.tour.batches import ROWS
from tests.support.web.tour.stops import MAIN_BUTTON, Foreigner, Stop


def visit_recorded_answers(tour):
    admin = tour.visitors["admin"]
    batch = f"/batches/{tour.office.batch(tour.office.decided)}"
    yield Stop("no recorded answers", f"{batch}/answers")
    yield Stop(
        "recorded answers with errors",
        f"{batch}/answers",
        press=MAIN_BUTTON,
        typed={"name": "Produção", "file": b"[1]"},
    )
    lines = [json.dumps({"id": case["id"], "answers": case["expected"], "cost_usd": 0.02}) for case in CASES[1:]]
    file = (io.BytesIO("\n".join(lines).encode()), "respostas.jsonl")
    admin.press(f"{batch}/answers", "Add the answers", name="Produção", file=file)
    yield Stop("recorded answers", f"{batch}/answers")
    yield Stop("remove recorded answers", f"{batch}/answers/2/remove")
    yield Stop("start with recorded answers", f"{batch}/run?model=r2")
    yield Stop("check with recorded answers", f"{batch}/run/check?model=r2")
    job = admin.press(f"{batch}/run/check?model=r2", "Grade the recorded answers").address.removesuffix("/live")
    job_id = int(job.removeprefix("/jobs/"))
    tour.office.bench.curator("job", "wait", job_id, status=1)  # It lacks an answer.
    for page in ("", "/record", "/share/preview", f"/steps/{tour.office.step(job_id, case_position=2)}"):
        yield Stop(f"job of recorded answers{page}", job + page)
    mapping = upload(admin, ROWS, "respostas.csv", f"{batch}/import").address
    yield Stop("mapping with answers", mapping, press="button.button[name=preview]", typed={"use-4": "answer"})

    yield Stop("import logs", "/jobs/import")
    yield Stop("import logs with errors", "/jobs/import", press=MAIN_BUTTON, typed={"file": b"[1]"})
    log = (io.BytesIO((LOGS / "inspect/large.eval").read_bytes()), "grande.eval")
    live = Foreigner(admin, "pt-BR").press("/jobs/import", "Importar os logs", file=log)
    job_id = live.address.split("/")[2]
    tour.office.bench.curator("job", "wait", job_id)
    for page in ("", "/regrade"):
        yield Stop(f"job of logs{page}", f"/jobs/{job_id}{page}")
