"""The stops for accounts, tokens and the server's settings."""

from curator_flask.accounts import users
from curator_flask.db import database
from curator_flask.sign_on import identities
from tests.support.sign_on import person, store_provider
from tests.support.web.alerts import store_alerts
from tests.support.web.tour.stops import MAIN_BUTTON, Stop


def visit_tokens(tour):
    yield Stop("no tokens", "/account/tokens", "reviewer")
    yield Stop("new token", "/account/tokens", press=MAIN_BUTTON, typed={"name": "Integração", "budget": "50"})
    yield Stop("tokens", "/account/tokens")


def visit_settings(tour):
    with database.writing(tour.engine) as session:
        invited = users.add(session, "maria.aparecida.nascimento@juridico.exemplo.com.br", "member")
        token = users.make_link(invited)
        user = f"/settings/users/{invited.id}"
    yield Stop("set a password", f"/password/{token}", None)
    yield Stop("account", "/account", "reviewer")
    for page in (
        "",
        "/connections/new",
        "/connections/new/azure",
        "/endpoints/new",
        "/connections/1",
        "/connections/1/remove",
        "/connections/1/models",
        "/models/1",
        "/models/1/remove",
        "/prices",
        "/users",
        "/users/new",
        "/currency",
        "/history",
        "/network",
    ):
        yield Stop(f"settings{page}", f"/settings{page}")
    yield Stop("listed models", "/settings/connections/1/models", press="[action$=fetch] button")
    typed = {"name": "Agente", "base_url": "http://127.0.0.1:9/agente", "price": "0.01"}
    settings = tour.visitors["admin"].press("/settings/endpoints/new", "Save", **typed)
    yield Stop("endpoint", tour.visitors["admin"].follow(settings, "Agente").address)
    yield Stop("user", user)
    yield Stop("invitation link", user, press="[action$=link] button")


def visit_sign_on(tour):
    yield Stop("sign-on not set up", "/settings/sign-on")
    yield Stop("sign-on with errors", "/settings/sign-on", press=MAIN_BUTTON)
    yield Stop("sign-on turned off", "/sign-on/start", None, 404)
    with database.writing(tour.engine) as session:
        store_provider(session, allowed_domains=["exemplo.com.br"])
        linked = identities.admit(session, person("carla@exemplo.com.br"))
    yield Stop("sign-on", "/settings/sign-on")
    yield Stop("linked user", f"/settings/users/{linked.id}")
    yield Stop("login with sign-on", "/login", None)
    yield Stop("failed sign-in", "/sign-on/callback", None, 403)


def visit_alerts(tour):
    alerts = "/settings/alerts"
    yield Stop("no alerts", alerts)
    for kind in ("email", "slack", "teams"):
        yield Stop(f"new channel {kind}", f"{alerts}/channels/new/{kind}")
    yield Stop("new channel with errors", f"{alerts}/channels/new/webhook", press=MAIN_BUTTON)
    yield Stop("mail server with errors", f"{alerts}/mail", press=MAIN_BUTTON)
    webhook = f"{alerts}/channels/{store_alerts(tour.engine, tour.office.decided)}"
    for address in (alerts, f"{alerts}/mail", f"{alerts}/mail/remove", webhook, f"{webhook}/remove"):
        yield Stop(address.removeprefix("/settings/"), address)
    yield Stop("new secret", webhook, press="[action$=secret] button")
    yield Stop("account with emails", "/account")
    with database.reading(tour.engine) as session:
        user = f"/settings/users/{users.find(session, 'bruno@exemplo.com.br').id}"
    yield Stop("emailed link", user, press="[action$=link] button")
