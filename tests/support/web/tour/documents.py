"""The stops for jobs on documents, and for building references from their answers."""

from benchmarks.support.pdfs import SCANNED, pdf
from tests.support import summonses
from tests.support.documents import locked_pdf, zipped
from tests.support.letters import table
from tests.support.web.analyst import upload, upload_documents
from tests.support.web.tour.stops import Stop


def visit_documents(tour):
    admin = tour.visitors["admin"]
    job_id = tour.office.add_summonses(has_sheet=True)
    job, batch = f"/jobs/{job_id}", f"/batches/{tour.office.batch(job_id)}"
    step = tour.office.step(job_id, correct=False, case_position=3)
    for page in ("", "/cases?field=Dados.data", "/record", f"/steps/{step}", f"/review/steps/{step}"):
        yield Stop(f"job with documents{page}", job + page)
    for page in ("", "/rule", "/import", "/run/check?model=1", f"/graders/{tour.office.step_key(job_id)}"):
        yield Stop(f"batch with documents{page}", batch + page)
    yield Stop("case with a document", admin.get(batch).select_one(".case-cards h2 a")["href"])
    yield Stop("try with a document", f"/interpreters/{tour.office.interpreter(job_id)}/try")

    files = summonses.files(3) | {"mandado-2.pdf": locked_pdf(), "mandado-3.pdf": pdf(SCANNED)}
    yield Stop("reading documents", upload(admin, zipped(files), "mandados.zip", f"{batch}/import").address)
    yield Stop("documents with no sheet", upload_documents(admin, tour.engine, files, f"{batch}/import").address)
    files["mandados.csv"] = table([["caso", *summonses.HEADER[1:]], *summonses.rows(4)[1:]]).encode()
    yield Stop("mapping with documents", upload_documents(admin, tour.engine, files, f"{batch}/import").address)


def visit_references(tour):
    admin = tour.visitors["admin"]
    job = f"/jobs/{tour.office.add_summonses(has_sheet=False)}"
    yield Stop("job with no references", job)
    yield Stop("fields for references", f"{job}/references")
    admin.press(f"{job}/references", "Continue")
    for page in ("", "/check", "/settle?from=6"):
        yield Stop(f"references{page}", f"{job}/references{page}")
    page = admin.get(f"{job}/references/check?sample=5")
    while radio := page.select_one(".question [type=radio]"):
        page = admin.press(page, "Save Enter", **{radio["name"]: radio["value"]})
    yield Stop("references after the spot check", page.address)
    admin.press(page, "Accept the other 7")
    tour.office.bench.curator("job", "regrade", job.removeprefix("/jobs/"))
    yield Stop("result on agreed references", job)
