"""The page in Settings. `id.test` is only ever named to a proxy on loopback."""

import ssl

import pytest
import trustme
from cryptography.fernet import Fernet
from werkzeug import Response

from curator_flask.app import create_app
from curator_flask.backups import backups
from tests.support.bench import KEY
from tests.support.oidc_server import CLIENT_SECRET, OidcServer, json_reply
from tests.support.web.signing_in import SETTINGS, begin, reason, set_up, sign_in
from tests.support.web.visitor import Visitor, errors, status


@pytest.fixture
def private_oidc():
    """A provider behind TLS, with its authority's certificate as `pem`."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "id.test").configure_cert(context)
    server = OidcServer(context)
    server.pem = authority.cert_pem.bytes().decode()
    yield server
    server.close()


def test_no_other_page_mentions_sign_on_until_it_is_set_up(app, admin):
    pages = [Visitor(app).get("/login"), admin.get("/account"), admin.get("/settings/users/1")]
    assert [page.address for page in pages if "sign-on" in str(page).lower()] == []


def test_unfit_provider_is_explained_at_the_issuer(app, admin, oidc):
    for metadata, replies, why in [
        ({}, {"openid-configuration": Response("No", 404)}, "no discovery document (HTTP 404)"),
        ({}, {"openid-configuration": Response("<html>")}, "not with a discovery document"),
        ({}, {"keys": json_reply({"keys": []})}, "no signing keys"),
        ({"issuer": f"{oidc.issuer}/other"}, {}, f"calls itself {oidc.issuer}/other"),
        ({"jwks_uri": None, "token_endpoint": 7}, {}, 'no usable "token_endpoint", "jwks_uri"'),
        ({"token_endpoint": "http://id.test/token"}, {}, "does not start with https://"),
        ({"authorization_endpoint": "javascript:alert(1)"}, {}, "does not start with https://"),
        ({"token_endpoint_auth_methods_supported": ["private_key_jwt"]}, {}, "does not accept a client secret"),
        ({"id_token_signing_alg_values_supported": ["HS256"]}, {}, "RS256"),
    ]:
        oidc.metadata = metadata
        oidc.replies = replies
        assert why in errors(set_up(admin, oidc))["issuer"]
    assert "turned off" in reason(Visitor(app).get("/sign-on/start", 404))


def test_unusable_value_is_refused_at_its_field(admin, oidc):
    for field, typed in [
        ("key", ""),
        ("key", "s•••"),
        ("client_id", ""),
        ("client_id", CLIENT_SECRET),
        ("issuer", f"http://me:{KEY}@127.0.0.1"),
        ("allowed_domains", "*.example.org"),
        ("allowed_domains", "ana@example.org"),
        ("domain_role", "admin"),
    ]:
        assert list(errors(set_up(admin, oidc, **{field: typed}))) == [field], typed


def test_secret_is_stored_encrypted_and_kept_only_for_the_same_client(bench, admin, ana, oidc):
    assert KEY not in str(bench.sql("SELECT * FROM identity_provider") + bench.sql("SELECT * FROM submissions"))
    assert "secret again" in errors(set_up(admin, oidc, key="", client_id="other"))["key"]
    page = set_up(admin, oidc, key="", issuer=f"{oidc.issuer}/", allowed_domains="@Example.org; example.net")
    assert page.select_one("#allowed_domains")["value"] == "example.org, example.net"
    sign_in(ana, oidc)
    oidc.issuer += "/moved"
    assert "secret again" in errors(set_up(admin, oidc, key=""))["key"]


def test_changed_secret_key_asks_for_the_client_secret_again(bench, ana, oidc):
    (bench.home / "secret.key").write_bytes(Fernet.generate_key())
    assert "cannot read 1 of the stored" in bench.curator("backup", "b.zip").stderr
    admin = Visitor(create_app())
    assert "enter the client secret again" in reason(admin.get("/sign-on/start", 403))
    admin.log_in("admin@example.org")
    assert "secret key has changed" in admin.get(SETTINGS).text
    assert "secret key has changed" in errors(set_up(admin, oidc, key=""))["key"]
    set_up(admin, oidc)
    assert "ana@example.org" in sign_in(admin, oidc, "/sign-on/start?next=/account").text


def test_link_and_secret_survive_a_backup(bench, ana, oidc, setting, tmp_path, request):
    sign_in(ana, oidc)
    bench.curator("backup", "b.zip")
    setting("home", tmp_path / "restored")
    if bench.database_url:
        setting("database_url", request.getfixturevalue("postgres").new_database())
    backups.restore(bench.folder / "b.zip")
    oidc.claims["email_verified"] = False  # Only the link can let her in now.
    assert sign_in(Visitor(create_app()), oidc).address == "/"


def test_turning_off_stops_a_sign_in_under_way_and_keeps_the_settings(admin, ana, oidc):
    callback = oidc.authorize(begin(ana))
    page = admin.press(SETTINGS, "Turn it off")
    assert "turned off" in reason(ana.get(callback, 404))
    assert "sign-on" not in str(ana.get("/login"))
    assert "single sign-on is on" in status(admin.press(page, "Check and turn on"))
    assert sign_in(ana, oidc).address == "/"


def test_only_admin_without_a_password_cannot_lock_herself_out(admin, ana, oidc):
    admin.press("/settings/users/2", "Save the role", role="admin")
    sign_in(ana, oidc)
    ana.press("/settings/users/1", "Deactivate")
    assert "No admin has a password" in ana.press(SETTINGS, "Turn it off", 409).text
    assert "No admin has a password" in errors(set_up(ana, oidc, client_id="other"))[""]
    assert errors(set_up(ana, oidc, key="renewed")) == {}


def test_redirect_address_has_the_proxys_scheme_and_prefix(ana, setting):
    setting("reverse_proxies", 1)
    options = {"base_url": "http://localhost/curator", "headers": {"X-Forwarded-Proto": "https"}}
    assert begin(Visitor(create_app()), **options)["redirect_uri"] == "https://localhost/curator/sign-on/callback"


def test_every_request_takes_the_proxy_and_trusts_the_private_authority(app, admin, provider, private_oidc):
    assert "not trusted" in errors(set_up(admin, private_oidc))["issuer"]
    admin.press(
        "/settings/network", "Save", certificates=private_oidc.pem, proxy_url=f"127.0.0.1:{provider.server_port}"
    )
    private_oidc.issuer = "https://id.test/realm"
    assert "proxy refused the call" in errors(set_up(admin, private_oidc))["issuer"]
    provider.tunnel_to = private_oidc
    set_up(admin, private_oidc, allowed_domains="example.org")
    assert sign_in(Visitor(app), private_oidc).address == "/"
    assert {request.path for request in provider.requests} == {"id.test:443"}
