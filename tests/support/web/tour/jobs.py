"""The stops for starting and following jobs, experiments and monitors."""

from tests.support.web.tour.stops import MAIN_BUTTON, Stop


def visit_jobs(tour):
    office = tour.office
    job = f"/jobs/{office.decided}"
    run = f"/batches/{office.batch(office.decided)}/run"
    yield Stop("jobs", "/")
    yield Stop("no job matches", "/?q=nenhum")
    yield Stop("start", run)
    yield Stop("start with errors", f"{run}/check?repeats=0")
    yield Stop("check", f"{run}/check?model=1&model=2&cap=0.001")
    yield Stop("check with a judge", f"/jobs/{office.judged}/again/check")
    yield Stop("add models", f"/jobs/{office.earlier}/models")
    yield Stop("check added models", f"/jobs/{office.earlier}/models/check?model=1")
    yield Stop("check the mix", f"{job}/mix/check")
    yield Stop("run again", f"/jobs/{office.earlier}/again")
    yield Stop("delete a job", f"{job}/delete")
    for state in ("running", "capped", "queued", "decided"):
        yield Stop(f"live {state}", f"/jobs/{getattr(office, state)}/live")


def visit_experiments(tour):
    race = tour.office.add_screened_race()
    job = f"/jobs/{race}"
    run = f"/batches/{tour.office.batch(race)}/run"
    for page in ("", "/live", "/scorecard", "/record", "/models", "/extend", "/extend?cases=60", "/share/preview"):
        yield Stop(f"race{page}", job + page)
    yield Stop("extend with errors", f"{job}/extend?cases=1")
    winner = tour.office.lanes(race)[1]
    yield Stop("apply a wording", f"{job}/models/{winner}/apply")
    yield Stop("confirm on the holdout", f"{job}/models/{winner}/confirm")
    yield Stop("wording", f"{run}/wording")
    yield Stop("wording with errors", f"{run}/wording", press=MAIN_BUTTON)
    typed = {"name": "direta", f"step-{tour.office.step_key(race, 1)}": "Qual órgão? {{ofício}}"}
    tour.visitors["admin"].press(f"{run}/wording", "Save, and add it to the job", **typed)
    choices = "model=1&variant=w1&other-0-model=1&other-0-temperature=0&screen=y&reuse=y"
    yield Stop("start with wordings", f"{run}?{choices}")
    yield Stop("check with wordings", f"{run}/check?{choices}")


def visit_monitors(tour):
    yield Stop("no monitors", "/monitors")
    repeat = f"/jobs/{tour.office.earlier}/repeat"
    yield Stop("repeat a job", repeat)
    yield Stop("repeat with errors", repeat, press=MAIN_BUTTON, typed={"cap": "muito"})
    monitor = tour.visitors["admin"].press(repeat, "Start watching").address
    yield Stop("new monitor", monitor)
    tour.office.bench.curator("monitor", "run", 1, status=1)
    yield Stop("monitors", "/monitors", "reviewer")
    for page in ("", "/settings", "/remove"):
        yield Stop(f"monitor{page}", monitor + page)
