"""The stops for batches, their imports and their interpreters."""

from tests.support.web.analyst import upload
from tests.support.web.office import CASES
from tests.support.web.tour.stops import MAIN_BUTTON, Foreigner, Stop
from tests.support.web.visitor import words

ROWS = [["caso", "texto", "Espécie do ofício", "Tribunal", "Observações", "etiquetas"]] + [
    [case["id"], case["input"]["ofício"], *case["expected"].values(), "Conferido", "abril"] for case in CASES[:4]
]


def visit_batches(tour):
    office = tour.office
    batch = f"/batches/{office.batch(office.decided)}"
    judged = f"/batches/{office.batch(office.judged)}"
    case = tour.visitors["admin"].get(batch).select_one(".case-cards h2 a")["href"]
    grader = f"{batch}/graders/{office.step_key(office.decided)}"
    yield Stop("batches", "/batches")
    for page in ("", "/settings", "/audit", "/rule", "/holdout", "/results", "/cases/new", "/import", "/delete"):
        yield Stop(f"batch{page}", batch + page)
    yield Stop("no case of the batch matches", f"{batch}?q=nenhum")
    yield Stop("case", case)
    yield Stop("remove a case", case, press="button.link[name=case]")
    yield Stop("rule with errors", f"{batch}/rule", press=MAIN_BUTTON, typed={"0-min_accuracy": "101"})
    yield Stop("grader tried", grader, press="#try button", typed={"answer": "Citação"})
    for name in ("number", "json_schema"):
        yield Stop(f"grader {name}", f"{grader}?grader={name}")
    yield Stop("grader judge", f"{judged}/graders/{office.step_key(office.judged)}")
    yield Stop("graders with a judge", f"{judged}/settings")


def visit_imports(tour):
    admin = tour.visitors["admin"]
    stages = start_wizard(tour, "Ofícios de maio")
    batch = f"/batches/{tour.office.batch(tour.office.queued)}/import"
    yield Stop("wizard", "/batches/new")
    for number, url in enumerate(stages, 1):
        yield Stop(f"wizard stage {number}", url)
    yield Stop("upload with errors", stages[-1], press=MAIN_BUTTON)
    yield Stop("mapping", upload(admin, ROWS, "ofícios de maio.csv", batch).address)
    yield Stop("unreadable file", upload(admin, b"[1]", "ofícios.jsonl", batch).address)
    # A report keeps the words of whoever imported.
    mapping = upload(admin, ROWS, "ofícios.csv", stages[-1]).address
    portuguese_admin = Foreigner(admin, "pt-BR")
    page = portuguese_admin.get(mapping)
    yield Stop("import report", portuguese_admin.press(page, words(page.select_one("[value=checked]"))).address)


def visit_interpreters(tour):
    office = tour.office
    chain = f"/interpreters/{office.interpreter(office.decided)}"
    judged = f"/interpreters/{office.interpreter(office.judged)}"
    yield Stop("interpreters", "/interpreters")
    yield Stop("interpreter previewed", chain, press="[value=preview]")
    yield Stop("interpreter with tools", judged)
    yield Stop("versions", f"{chain}/versions")
    yield Stop("delete an interpreter", f"{chain}/delete")
    yield Stop("try", f"{judged}/try")
    yield Stop("finished try", office.finished_try)
    yield Stop("waiting try", office.waiting_try)


def start_wizard(tour, name):
    """Start a draft of a batch, and return the URLs of its four stages."""
    draft = tour.visitors["admin"].press("/batches/new", "Continue", name=name).address.removesuffix("/grading")
    return [f"{draft}/{stage}" for stage in ("name", "grading", "instructions", "cases")]
