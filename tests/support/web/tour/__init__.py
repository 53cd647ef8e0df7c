"""Lists every page of the product, in its main states. The data grows as the tour goes, so visit each in turn."""

import io

from tests.support.web.office import Office
from tests.support.web.tour import batches, documents, errors, first_use, jobs, recordings, results, settings
from tests.support.web.tour.stops import MAX_FILE_MB, SESSION, Foreigner
from tests.support.web.visitor import Visitor, words

__all__ = ["SESSION", "Tour"]

PEOPLE = {"admin": "ana", "reviewer": "bruno"}


class Tour:
    """An iterable of every `Stop`. Each group of stops first stores the data that it needs."""

    def __init__(self, app, bench, engine, visit, setting):
        setting("max_file_mb", MAX_FILE_MB)
        setting("max_import_mb", MAX_FILE_MB)
        setting("max_direct_report_rows", 200)
        self.app = app
        self.engine = engine
        self.visit = visit
        self.office = Office(bench, engine)
        self.visitors = {None: Visitor(app)}
        app.before_request(errors.break_when_asked)

    def __iter__(self):
        yield from first_use.visit_before_any_account(self)
        self.visitors |= {role: self.visit(role, f"{name}@exemplo.com.br") for role, name in PEOPLE.items()}
        yield from first_use.visit_with_no_data(self)
        self.office.start()
        yield from first_use.visit_with_a_failed_job(self)
        self.office.fill(self.visitors["admin"])
        yield from jobs.visit_jobs(self)
        yield from results.visit_results(self)
        yield from results.visit_review(self)
        yield from batches.visit_batches(self)
        yield from batches.visit_imports(self)
        yield from batches.visit_interpreters(self)
        yield from jobs.visit_experiments(self)
        yield from results.visit_sharing(self)
        yield from documents.visit_documents(self)
        yield from documents.visit_references(self)
        yield from recordings.visit_recorded_answers(self)
        yield from jobs.visit_monitors(self)
        yield from settings.visit_tokens(self)
        yield from settings.visit_settings(self)
        yield from settings.visit_sign_on(self)
        yield from settings.visit_alerts(self)
        yield from errors.visit_errors(self)

    def page(self, stop, language):
        """Return a stop's page as a browser without scripts gets it."""
        visitor = Foreigner(self.visitors[stop.role], language)
        page = visitor.get(stop.address, 200 if stop.press else stop.status)
        if stop.press:
            typed = {
                name: (io.BytesIO(value), "casos.csv") if isinstance(value, bytes) else value
                for name, value in stop.typed.items()
            }
            button = page.select_one(stop.press)
            page = visitor.press(page, button.get("aria-label") or words(button), stop.status, **typed)
        return page
