import io
from datetime import UTC, datetime

import openpyxl
import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from curator_flask.db import database
from curator_flask.db.tables import Job
from curator_flask.i18n import translate
from curator_flask.web.forms.base import Form, build_form
from curator_flask.web.forms.number_fields import Number
from tests.support.bench import wait_until
from tests.support.stored import play_lane, played, store_job
from tests.support.web.visitor import PASSWORD, Visitor, status, words


@pytest.fixture
def job(bench, engine):
    cases = [{"input": f"Letter {number}", "expected": "yes"} for number in range(3)]
    played(bench, engine, {"good": ["yes", "yes", "no"]}, cases=cases)
    with database.writing(engine) as session:
        session.execute(update(Job).values(created_at=datetime(2026, 3, 2, 1, 30, tzinfo=UTC)))


def in_brazil(visitor):
    return visitor.press("/account", "Save", language="pt_BR", time_zone="America/Sao_Paulo")


@pytest.mark.parametrize(
    ("asked", "given"),
    [
        ("pt-BR,pt;q=0.9,en;q=0.8", "pt-BR"),
        ("pt-PT,en;q=0.8", "pt-BR"),
        ("de,pt;q=0.5", "pt-BR"),
        ("en-GB,pt;q=0.5", "en"),
        ("pt;q=0", "en"),
        ("", "en"),
    ],
)
def test_browser_chooses_the_language_of_someone_unknown(app, asked, given):
    visitor = Visitor(app)
    visitor.client.environ_base["HTTP_ACCEPT_LANGUAGE"] = asked
    page = visitor.get("/login")
    assert (page.html["lang"], words(page.h1)) == (given, "Log in" if given == "en" else "Entrar")


def test_users_choice_gives_local_words_numbers_and_times_to_that_user_alone(job, visit):
    local, other = visit("reviewer"), visit("member")
    assert status(in_brazil(local)) == "Seu idioma e seu fuso horário foram salvos."
    page = local.get("/jobs/1")
    assert [words(cell) for cell in page.select(".ranking tbody td")][1:4] == [
        "66,7% 2 de 3 certas",
        "US$ 1,00",
        "US$ 0,003",
    ]
    assert words(page.time) == "01/03/2026, 22:30 UTC−03"
    assert "O texto difere do gabarito." in local.get("/jobs/1/steps/3").text
    assert "The text differs from the reference." in other.get("/jobs/1/steps/3").text
    assert translate.reader.get() == translate.DEFAULT_READER


def test_report_is_in_the_readers_language_whoever_builds_it(job, visit, bench, monkeypatch):
    local, other = visit("reviewer"), visit("member")
    in_brazil(local)
    direct = local.client.get("/jobs/1/report.xlsx").data
    monkeypatch.setattr("curator_flask.reports.large_reports.is_large", lambda *_: True)
    bench.start("supervisor")

    def built(visitor):
        waiting = visitor.client.post("/jobs/1/report.xlsx", data={"csrf_token": token(visitor)}).location
        return visitor.client.get(
            wait_until(lambda: visitor.get(waiting).select_one("main a[href$=xlsx]"))["href"]
        ).data

    def token(visitor):
        return visitor.get("/account").select_one("[name=csrf_token]")["value"]

    for data in (direct, built(local)):
        book = openpyxl.load_workbook(io.BytesIO(data))
        assert book.sheetnames == ["Resumo", "Ranking", "Detalhes"]
        assert dict(list(book["Resumo"].values)[2:])["Início (UTC−03)"].isoformat() == "2026-03-01T22:30:00"
        assert "O texto difere do gabarito." in list(book["Detalhes"].values)[-1]
    assert openpyxl.load_workbook(io.BytesIO(built(other))).sheetnames == ["Summary", "Ranking", "Details"]
    bench.curator("job", "export", 1, "report.xlsx", "--language", "pt_BR")
    assert openpyxl.load_workbook(bench.folder / "report.xlsx").sheetnames[0] == "Resumo"


def test_times_follow_the_browsers_zone(job, browse):
    page = browse("reviewer", timezone_id="America/Manaus")
    expect(page.locator("time")).to_have_text("1 Mar 2026, 21:30 UTC−04")


def test_zone_that_does_not_exist_is_ignored(job, visit):
    visitor = visit("reviewer")
    before = words(visitor.get("/").time)
    visitor.client.set_cookie("curator_zone", "../Nowhere")
    assert words(visitor.get("/").time) == before


def test_choice_outlasts_a_login(visit, app):
    in_brazil(visit("reviewer"))
    assert words(Visitor(app).log_in("reviewer@example.org", PASSWORD).h1) == "Execuções"


@pytest.mark.parametrize(
    ("language_code", "whole", "typed", "read"),
    [
        ("pt_BR", False, "1,125", 1.125),
        ("pt_BR", False, "0.5", 0.5),
        ("pt_BR", False, "1.125", "1,125 ou 1125"),
        ("pt_BR", True, "20.000", 20_000),
        ("pt_BR", True, "20,000", "inteiro"),
        ("en", False, "1.125", 1.125),
        ("en", False, "1,125", "1.125 or 1125"),
        ("en", True, "20,000", 20_000),
        ("en", True, "20.000", "whole"),
    ],
)
def test_number_is_read_as_its_language_writes_it_or_refused(app, language_code, whole, typed, read):
    with app.test_request_context(method="POST", data={"n": typed}):
        translate.set_reader(language_code)
        form = build_form(Form, {"n": Number("N", 0, 10**6, whole)}, meta={"csrf": False})
        assert form.n.data == read if form.validate() else read in form.n.errors[0]
        shown = build_form(Form, {"n": Number("N", 0, 10)}, formdata=None, data={"n": 1.125}).n()
        assert ('value="1,125"' in shown) == (language_code == "pt_BR")


def test_parameters_options_and_gates_have_the_names_that_their_forms_give_them(admin, bench, engine):
    step = {"name": "Q1", "instruction": "{{text}}"}
    gates = [{"name": "sem CPF", "forbid": r"\d{11}"}]
    for keys in ({}, {"temperature": 0.25, "options": {"ignore_accents": True}, "gates": gates}):
        play_lane(engine, store_job(engine, bench.suite(1, [step | keys])), "one", {(1, 1): "x"})
    in_brazil(admin)
    parameter, option = "Temperatura: 0,25", "Ignorar acentos: sim"
    gate = r": \d{11}"
    for address, wanted in {
        "/jobs/2/record": [parameter, option, gate],
        "/jobs/2/compare": [parameter, option, gate],
        "/jobs/2/steps/2": [parameter],
        "/batches/1/settings": [option],
    }.items():
        page = admin.get(address)
        text = " ".join(page.main.get_text().split())
        assert [each for each in wanted if each not in text] == [], address
        assert [key for key in ("temperature", "ignore_accents", "forbid", "timeout_s") if key in text] == [], address
