"""Every way in which a sign-in can fail says why, and lets nobody in."""

import base64
import json
import time

import pytest
from joserfc import jwt
from joserfc.jwk import OctKey
from werkzeug import Response

from curator_flask.sign_on import transport
from curator_flask.web.accounts import sign_on_attempts
from tests.support.bench import KEY
from tests.support.oidc_server import CLIENT_SECRET, json_reply, signing_key
from tests.support.web.signing_in import begin, reason, set_up, sign_in
from tests.support.web.visitor import Visitor

UNREADABLE = "could not be read"
SHARED_KEY = OctKey.import_key("a key that anyone can read from the provider", {"kid": "shared"})


def unsigned(claims):
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "none"}, claims)]
    return ".".join([*parts, ""]).replace("=", "")


def test_token_with_a_wrong_claim_is_refused(ana, oidc):
    right_claims = oidc.claims
    now = int(time.time())
    for wrong_claims, why in [
        ({"nonce": "other"}, "another sign-in"),
        ({"nonce": None}, "another sign-in"),
        ({"aud": "other"}, "another app"),
        ({"aud": ["curator", "other"], "azp": "other"}, "another app"),
        ({"iss": f"{oidc.issuer}/other"}, "another issuer"),
        ({"iss": oidc.issuer.removeprefix("http://")}, "another issuer"),
        ({"exp": now - 600}, "has expired"),
        ({"exp": None}, "has expired"),
        ({"iat": now + 600}, "not valid yet"),
        ({"sub": None}, UNREADABLE),
        ({"email_verified": False}, "has not verified that ana@example.org"),
        ({"email": "<b>@example.org"}, "did not give us your email"),
    ]:
        oidc.claims = right_claims | wrong_claims
        assert why in reason(sign_in(ana, oidc, status=403)), wrong_claims
        assert not ana.is_logged_in
    oidc.claims = right_claims
    sign_in(ana, oidc)
    assert ana.is_logged_in


def test_token_that_the_provider_did_not_sign_is_refused(ana, oidc):
    oidc.replies["keys"] = json_reply({"keys": [signing_key().as_dict(private=False), SHARED_KEY.as_dict()]})
    for sign in [
        lambda claims: jwt.encode({"alg": "RS256", "kid": "current"}, claims, signing_key("stranger")),
        lambda claims: jwt.encode({"alg": "RS256", "kid": "unknown"}, claims, signing_key("stranger")),
        lambda claims: jwt.encode({"alg": "HS256", "kid": "shared"}, claims, SHARED_KEY),
        unsigned,
    ]:
        oidc.sign = sign
        assert "not signed with the provider's keys" in reason(sign_in(ana, oidc, status=403))
        assert not ana.is_logged_in


def test_junk_from_the_provider_is_explained_and_no_secret_is_logged(ana, oidc, caplog):
    echo = {"error": "server_error", "error_description": f"You sent {CLIENT_SECRET}"}
    for endpoint, reply, why in [
        ("token", json_reply(echo, 400), "with the error server_error"),
        ("token", json_reply({"error": CLIENT_SECRET}, 400), UNREADABLE),
        ("token", Response("<html>"), UNREADABLE),
        ("token", Response("[" * 100_000), UNREADABLE),
        ("token", Response("Forbidden", 403), UNREADABLE),
        ("token", Response("Down", 503), "HTTP 503"),
        ("token", Response("", 307, {"Location": f"{oidc.issuer}/elsewhere"}), "redirected"),
        ("token", Response(" " * 1_100_000), "too large"),
        ("token", json_reply({"access_token": "a"}), "no proof"),
        ("token", json_reply({"access_token": "a", "id_token": "a.b.c"}), UNREADABLE),
        ("token", json_reply({"access_token": "a", "id_token": 7}), UNREADABLE),
        ("keys", json_reply([]), UNREADABLE),
        ("keys", json_reply({"keys": [{"kty": "RSA"}]}), UNREADABLE),
    ]:
        oidc.replies = {endpoint: reply}
        assert why in reason(sign_in(ana, oidc, status=403)), reply.data[:50]
        assert not ana.is_logged_in
    assert "elsewhere" not in oidc.requested
    assert "A single sign-on failed" in caplog.text
    assert [secret for secret in (KEY, "code-") if secret in caplog.text] == []


def test_denial_shows_the_providers_words_as_text_but_only_for_our_own_state(ana):
    denial = "/sign-on/callback?error=access_denied&error_description=<b>Not assigned</b>&state="
    assert "Not assigned" not in ana.get(denial + "forged", 403).text
    page = ana.get(denial + begin(ana, "/sign-on/start?next=/account")["state"], 403)
    assert reason(page).endswith("does not let you use this app. The provider's message: <b>Not assigned</b>")
    assert not ana.is_logged_in
    retry = page.select_one("a.primary")["href"]
    assert (begin(ana, retry)["prompt"], "next=/account" in retry) == ("login", True)


def test_callback_works_once_and_only_in_the_browser_that_began_it(app, ana, oidc):
    callback = oidc.authorize(begin(ana))
    other = Visitor(app)
    begin(other)
    assert "began in another browser" in reason(other.get(callback, 403))
    assert (other.is_logged_in, "token" in oidc.requested) == (False, False)
    assert ana.client.get(callback).headers["Referrer-Policy"] == "strict-origin"
    reloaded = ana.get(callback, 403)
    assert ("already used" in reason(reloaded), "still logged in as ana@" in reloaded.text) == (True, True)


def test_code_of_another_browser_is_stopped_by_pkce(app, ana, oidc):
    other = Visitor(app)
    callback = oidc.authorize(begin(ana) | {"state": begin(other)["state"]})
    assert "The provider says that this sign-in" in reason(other.get(callback, 403))
    assert not other.is_logged_in


def test_callback_that_is_late_or_has_no_code_is_refused(ana, oidc, monkeypatch):
    assert UNREADABLE in reason(ana.get(f"/sign-on/callback?state={begin(ana)['state']}", 403))
    monkeypatch.setattr(sign_on_attempts, "LIFETIME_S", -1)
    assert "has expired" in reason(sign_in(ana, oidc, status=403))


def test_wrong_client_secret_is_named(admin, ana, oidc):
    set_up(admin, oidc, key="expired")
    assert "rejected our client id or secret" in reason(sign_in(ana, oidc, status=403))


@pytest.mark.parametrize("has_begun", [False, True])
def test_provider_that_is_down_leaves_passwords_working(ana, oidc, visit, has_begun):
    address = oidc.authorize(begin(ana)) if has_begun else "/sign-on/start"
    oidc.close()
    assert "could not be reached" in reason(ana.get(address, 403))
    assert (ana.is_logged_in, visit("member").is_logged_in) == (False, True)


def test_reply_that_never_ends_is_cut_off(ana, oidc, monkeypatch):
    def drip():
        for _ in range(200):
            time.sleep(0.05)
            yield " "

    callback = oidc.authorize(begin(ana))
    oidc.replies["token"] = Response(drip())
    monkeypatch.setattr(transport, "TIMEOUT_S", 0.3)
    assert "did not answer in time" in reason(ana.get(callback, 403))
