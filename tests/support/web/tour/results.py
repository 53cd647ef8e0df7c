"""The stops for reading, reviewing and sharing a job's result."""

from urllib.parse import urlsplit

from tests.support.web.tour.stops import MAIN_BUTTON, Stop
from tests.support.web.visitor import words


def visit_results(tour):
    office = tour.office
    job = f"/jobs/{office.decided}"
    for page in ("", "/scorecard", "/cases", "/compare", "/record", "/mix", "/failures", "/regrade"):
        yield Stop(f"result{page}", job + page)
    for state in ("earlier", "judged", "manual", "running"):
        yield Stop(f"result {state}", f"/jobs/{getattr(office, state)}", "reviewer")
    yield Stop("slice", f"{job}/scorecard?tag=trabalhista&step=1")
    yield Stop("no case matches", f"{job}/cases?tag=nenhuma")
    yield Stop("cases of a running job", f"/jobs/{office.running}/cases")
    yield Stop("record with a judge and tools", f"/jobs/{office.judged}/record")
    yield Stop("apply", f"{job}/models/{office.lanes(office.decided)[0]}/apply")
    yield Stop("volume with errors", job, press="#verdict [formmethod]", typed={"volume": "muitos"})
    yield Stop("trying a volume", f"{job}?volume=5000&fix_cost=2")
    yield Stop("marked step", f"{job}/steps/{office.step(office.decided, marked=False)}")
    yield Stop("errored step", f"{job}/steps/{office.step(office.decided, error='overloaded')}")
    gated = office.step(office.decided, answer="CPF 123.456.789-00")
    yield Stop("step that broke a gate", f"{job}/steps/{gated}")
    for name, position in (("judged step", 1), ("step with tools", 2)):
        yield Stop(name, f"/jobs/{office.judged}/steps/{office.step(office.judged, step_position=position)}")
    yield Stop("finished regrade", office.regrade)
    yield Stop("large report", f"{job}/report.xlsx")
    yield Stop("finished report", office.report)
    yield Stop("waiting task", office.waiting_task)


def visit_review(tour):
    office = tour.office
    review = f"/jobs/{office.manual}/review"
    judged = f"/jobs/{office.judged}/review"
    step = f"{review}/steps/{office.step(office.manual, correct=False)}"
    tour.visitors["reviewer"].press(step, "The reference is wrong", reason="O órgão é outro.")
    yield Stop("review", review)
    yield Stop("review a step", step)
    yield Stop("finish the review", f"{review}/finish", "reviewer")
    yield Stop("finish the review with errors", f"{review}/finish", "reviewer", press=MAIN_BUTTON)
    yield Stop("review with a judge", judged)
    yield Stop("spot check", f"{judged}/steps/{office.step(office.judged, case_position=3)}?spot=1", "reviewer")
    yield Stop("calibration", f"{judged}/calibration")
    yield Stop("suspects", f"/jobs/{office.decided}/review/suspects")


def visit_sharing(tour):
    share = f"/jobs/{tour.office.decided}/share"
    link = words(tour.visitors["admin"].press(share, "Make the link").select_one(".to-copy"))
    yield Stop("share", share)
    yield Stop("new shared link", share, press=MAIN_BUTTON, typed={"recipient": "Diretoria"})
    yield Stop("shared summary", urlsplit(link).path, None)
    yield Stop("dead shared link", "/summary/revogado", None, 404)
    for state in ("failed", "judged", "manual", "running"):
        yield Stop(f"summary {state}", f"/jobs/{getattr(tour.office, state)}/share/preview")
