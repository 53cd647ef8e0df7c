"""Every route, as a stranger and as each role. A new route fails here until it is given its rule."""

import re

import pytest

from tests.support.stored import played
from tests.support.web.api import Program, make_token
from tests.support.web.visitor import Visitor

LADDER = ["stranger", "reviewer", "member", "admin"]
LEAST_ROLE = {
    "static": "stranger",
    "asset": "stranger",
    "health": "stranger",
    "accounts.log_in": "stranger",
    "links.first_admin": "stranger",
    "links.set_password": "stranger",
    "sign_on.start": "stranger",
    "sign_on.finish": "stranger",
    "accounts.account": "reviewer",
    "accounts.choose_language": "reviewer",
    "accounts.log_out": "reviewer",
    "job_emails.choose": "member",
    "tokens.index": "reviewer",
    "tokens.revoke": "reviewer",
    "jobs.index": "reviewer",
    "results.ranking": "reviewer",
    "results.cases": "reviewer",
    "results.scorecard": "reviewer",
    "results.mixes.show": "reviewer",
    "results.across.record": "reviewer",
    "results.across.download_record": "reviewer",
    "results.across.compare": "reviewer",
    "results.across.download_cases": "member",
    "results.across.copy_failures": "member",
    "results.mixes.apply": "member",
    "sharing.show": "stranger",
    "sharing.index": "member",
    "sharing.revoke": "member",
    "sharing.preview": "member",
    "sharing.download": "member",
    "results.volume": "member",
    "results.offers.accept": "member",
    "results.apply_rule": "member",
    "jobs.again.choose": "member",
    "jobs.again.check": "member",
    "jobs.again.check_mix": "member",
    "jobs.again.confirm": "member",
    "jobs.extensions.extend": "member",
    "jobs.wordings.edit": "member",
    "batches.deciding.rule": "member",
    "batches.deciding.hold_out": "member",
    "batches.deciding.history": "member",
    "batches.cases.release": "member",
    "results.steps.show": "reviewer",
    "results.tasks.report": "reviewer",
    "results.tasks.show": "reviewer",
    "results.tasks.download": "reviewer",
    "jobs.live.show": "reviewer",
    "documents.page": "reviewer",
    "documents.download": "reviewer",
    "references.overview": "member",
    "references.check": "member",
    "references.settle": "member",
    "references.accept": "member",
    "references.grade": "member",
    "review.overview": "reviewer",
    "review.start": "reviewer",
    "review.step": "reviewer",
    "review.undo": "reviewer",
    "review.finish": "reviewer",
    "monitors.index": "reviewer",
    "monitors.show": "reviewer",
    "monitors.wait": "reviewer",
    "monitors.add": "member",
    "monitors.edit": "member",
    "monitors.pause": "member",
    "monitors.run_now": "member",
    "monitors.send_again": "member",
    "monitors.remove": "member",
    "jobs.run_sample": "member",
    "jobs.keep": "member",
    "jobs.delete": "member",
    "jobs.start.choose": "member",
    "jobs.start.check": "member",
    "jobs.start.add": "member",
    "jobs.start.check_added": "member",
    "jobs.live.steer": "member",
    "jobs.live.raise_cap": "member",
    "results.tasks.regrade": "member",
    "review.trust.calibrate": "reviewer",
    "review.trust.list_suspects": "reviewer",
    "review.trust.correct": "member",
    "batches.graders.edit": "member",
    "batches.graders.show_audit": "member",
    "review.dismiss": "member",
    "interpreters.index": "member",
    "interpreters.new": "member",
    "interpreters.edit": "member",
    "interpreters.versions": "member",
    "interpreters.restore": "member",
    "interpreters.duplicate": "member",
    "interpreters.delete": "member",
    "interpreters.tryouts.new": "member",
    "interpreters.tryouts.show": "member",
    "batches.index": "member",
    "batches.show": "member",
    "batches.configure": "member",
    "batches.export": "member",
    "batches.template": "member",
    "batches.duplicate": "member",
    "batches.delete": "member",
    "batches.wizard.name": "member",
    "batches.wizard.grading": "member",
    "batches.wizard.instructions": "member",
    "batches.wizard.cases": "member",
    "batches.imports.upload": "member",
    "batches.imports.add_files": "member",
    "batches.imports.read_documents": "member",
    "batches.imports.make_document_input": "member",
    "batches.imports.read_again": "member",
    "batches.imports.mapping": "member",
    "batches.imports.report": "member",
    "batches.cases.add": "member",
    "batches.cases.edit": "member",
    "batches.cases.retag": "member",
    "batches.cases.remove": "member",
    "recordings.index": "member",
    "recordings.remove": "member",
    "recordings.import_logs": "member",
    "settings.index": "admin",
    "settings.connections.choose": "admin",
    "settings.connections.add": "admin",
    "settings.connections.edit": "admin",
    "settings.connections.remove": "admin",
    "settings.endpoints.add": "admin",
    "settings.endpoints.edit": "admin",
    "settings.models.add": "admin",
    "settings.models.fetch": "admin",
    "settings.models.add_chosen": "admin",
    "settings.models.edit": "admin",
    "settings.models.remove": "admin",
    "settings.users.index": "admin",
    "settings.users.invite": "admin",
    "settings.users.edit": "admin",
    "settings.users.make_link": "admin",
    "settings.users.set_active": "admin",
    "settings.users.withdraw": "admin",
    "settings.sign_on.edit": "admin",
    "settings.sign_on.turn_off": "admin",
    "settings.sign_on.unlink": "admin",
    "settings.prices.edit": "admin",
    "settings.alerts.index": "admin",
    "settings.alerts.send_again": "admin",
    "settings.alerts.mail.edit": "admin",
    "settings.alerts.mail.send_test": "admin",
    "settings.alerts.mail.remove": "admin",
    "settings.alerts.channels.add": "admin",
    "settings.alerts.channels.edit": "admin",
    "settings.alerts.channels.replace_secret": "admin",
    "settings.alerts.channels.send_test": "admin",
    "settings.alerts.channels.remove": "admin",
    "settings.currency.edit": "admin",
    "settings.history.edit": "admin",
    "settings.network.edit": "admin",
}
LEAST_TOKEN_ROLE = {
    "api.get_description": "reviewer",
    "api.get_token": "reviewer",
    "api.list_jobs": "reviewer",
    "api.get_result": "reviewer",
    "api.get_progress": "reviewer",
    "api.list_steps": "reviewer",
    "api.print_result": "reviewer",
    "api.get_comparison": "reviewer",
    "api.print_comparison": "reviewer",
    "api.download_summary": "reviewer",
    "api.build_report": "reviewer",
    "api.get_report": "reviewer",
    "api.download_report": "reviewer",
    "api.list_interpreters": "member",
    "api.get_interpreter": "member",
    "api.list_batches": "member",
    "api.get_batch": "member",
    "api.list_cases": "member",
    "api.add_cases": "member",
    "api.list_recordings": "member",
    "api.add_answers": "member",
    "api.pull_suite": "member",
    "api.start_job": "member",
    "api.start_again": "member",
    "api.start_suite": "member",
    "api.pause": "member",
    "api.resume": "member",
    "api.stop": "member",
    "api.retry": "member",
}
ARGUMENTS = {"provider": "openai", "token": "x", "filename": "icon.svg", "name": "none.css", "ending": "xlsx"}
ARGUMENTS |= {"kind": "slack"}
SENT_BACK = {
    "/jobs/1/repeat": "/jobs/1",  # People grade it.
    "/jobs/1/mix/check": "/jobs/1/mix",  # One model makes no mix.
    "/jobs/1/models/1/confirm": "/jobs/1",  # The batch has no holdout.
    "/jobs/1/references/check": "/jobs/1/references",  # Every case has its references.
    "/jobs/1/references/settle": "/jobs/1/references",
    "/settings/alerts/mail/remove": "/settings/alerts",  # None is set up.
}
NOT_STORED = re.compile("/(new|imports|tries|tasks|graders|documents|answers|endpoints|monitors|channels)/1")


def requests_of(app, of_api=False):
    for rule in app.url_map.iter_rules():
        if rule.rule.startswith("/api/") != of_api:
            continue
        path = rule.build({name: ARGUMENTS.get(name, 1) for name in rule.arguments})[1]
        for method in sorted(rule.methods - {"HEAD", "OPTIONS"}):
            yield rule.endpoint, method, path


def test_every_route_admits_exactly_the_roles_that_it_should(app, bench, engine, visit):
    assert {endpoint for endpoint, _, _ in requests_of(app)} == LEAST_ROLE.keys()
    played(bench, engine, {"one": [True]}, grading="manual")
    for role in LADDER:
        visitor = Visitor(app) if role == "stranger" else visit(role)
        for endpoint, method, path in requests_of(app):
            response = visitor.client.open(path, method=method)
            where = f"{method} {path} as {role}"
            if LADDER.index(role) < LADDER.index(LEAST_ROLE[endpoint]):
                turned_away = (302, "/login") if role == "stranger" else (403, "")
                assert (response.status_code, (response.location or "")[:6]) == turned_away, where
            elif method == "POST":  # Let in, and then stopped for having no CSRF token.
                assert (response.status_code, "That form has expired" in response.text) == (400, True), where
            elif path == "/health":
                assert response.json == {"database": True, "supervisor": False}, where
            elif LEAST_ROLE[endpoint] == "stranger":
                assert response.status_code in (200, 404) or response.location == "/", where
            elif NOT_STORED.search(path) or response.mimetype != "text/html" or endpoint == "sharing.download":
                assert response.status_code == (404 if NOT_STORED.search(path) else 200), where
            else:
                assert visitor.get(path).address == SENT_BACK.get(path, path), where


def test_every_route_of_the_api_admits_exactly_the_tokens_that_it_should(app, bench, engine):
    assert {endpoint for endpoint, _, _ in requests_of(app, of_api=True)} == LEAST_TOKEN_ROLE.keys()
    played(bench, engine, {"one": [True]})
    for role in LADDER:
        client = Program(app, "curator_unknown" if role == "stranger" else make_token(engine, role)).client
        for endpoint, method, path in requests_of(app, of_api=True):
            status = client.open(path, method=method).status_code
            where = f"{method} {path} as {role}"
            if LADDER.index(role) < LADDER.index(LEAST_TOKEN_ROLE[endpoint]):
                assert status == (401 if role == "stranger" else 403), where
            else:
                assert status in (200, 201, 202, 404, 422), where


def test_cookie_opens_no_route_of_the_api_and_a_token_opens_no_page(app, engine, admin):
    for _, method, path in requests_of(app, of_api=True):
        assert admin.client.open(path, method=method).status_code == 401, path
    client = Program(app, make_token(engine, "admin")).client
    for endpoint, method, path in requests_of(app):
        if LEAST_ROLE[endpoint] != "stranger":
            assert client.open(path, method=method).location.startswith("/login"), path


def test_route_that_declares_no_rule_is_closed_even_to_an_admin(app, engine, visit):
    app.add_url_rule("/forgotten", "forgotten", lambda: "open")
    app.add_url_rule("/api/v1/forgotten", "forgotten_route", lambda: "open")
    visit("admin").get("/forgotten", status=403)
    Program(app, make_token(engine, "admin")).get("/forgotten", status=403)


@pytest.mark.sqlite  # PostgreSQL itself refuses a write by a reader.
def test_reading_writes_nothing(app, bench, engine, admin, api):
    played(bench, engine, {"one": [True]}, grading="manual")
    with engine.connect() as watcher:
        before = watcher.exec_driver_sql("PRAGMA data_version").scalar()
        watcher.rollback()
        for _, method, path in requests_of(app):
            if method == "GET":
                admin.client.get(path)
        for _, method, path in requests_of(app, of_api=True):
            if method == "GET":
                api.client.get(path)
        assert watcher.exec_driver_sql("PRAGMA data_version").scalar() == before


def test_cookie_is_hidden_from_scripts_and_other_sites_and_secure_over_tls(app):
    plain, tls = (
        app.test_client().get(f"{scheme}://localhost/login").headers["Set-Cookie"] for scheme in ("http", "https")
    )
    assert all(flag in cookie for flag in ("HttpOnly", "SameSite=Lax") for cookie in (plain, tls))
    assert ("Secure" in plain, "Secure" in tls) == (False, True)
