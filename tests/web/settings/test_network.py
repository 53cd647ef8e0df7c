"""A proxy and a private authority, both on loopback. `models.test` is only ever named to the proxy."""

import base64
import ssl

import pytest
import trustme

from curator_flask.connections import network
from curator_flask.db.tables import Network
from curator_flask.errors import InputError
from tests.support.bench import KEY
from tests.support.provider import Provider
from tests.support.web.visitor import errors

NEW, TEST = "/settings/connections/new/vllm", "Test connection and save"


@pytest.fixture
def private():
    """A provider behind TLS, with its authority's certificate as `pem`."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "models.test").configure_cert(context)
    server = Provider(context)
    server.pem, server.script = authority.cert_pem.bytes().decode(), lambda request: "OK"
    yield server
    server.close()


def test_private_authority_is_trusted_only_once_it_is_added(admin, private):
    assert "not trusted" in errors(admin.press(NEW, TEST, base_url=private.url, model="m"))["base_url"]
    assert "Trusting" in admin.press("/settings/network", "Save", certificates=private.pem).text
    assert "m answered" in admin.press(NEW, TEST, base_url=private.url, model="m").text


def test_lane_ends_at_once_on_an_untrusted_certificate_and_takes_the_usual_variable(bench, private):
    result = bench.run(models=[bench.model("one", base_url=private.url)], status=1)
    assert ("not trusted" in result["models"][0]["cause"], bench.sql("SELECT count(*) FROM calls")) == (True, [(1,)])
    (bench.folder / "ca.pem").write_text(private.pem)
    bench.env["REQUESTS_CA_BUNDLE"] = str(bench.folder / "ca.pem")
    bench.curator("job", "retry", 1)
    assert bench.result("job", "wait", 1)["models"][0]["graded"] == 6


def test_tests_and_jobs_tunnel_through_the_proxy_with_its_password(bench, admin, private):
    proxy, password = bench.provider, f"p@ss:/{KEY}"
    typed = {"proxy_url": f"127.0.0.1:{proxy.server_port}", "proxy_user": "corp\\ops", "proxy_password": password}
    admin.press("/settings/network", "Save", certificates=private.pem, **typed)
    admin.press("/settings/network", "Save")  # A blank password keeps the stored one.
    connection = {"base_url": "https://models.test/v1", "key": "secret", "model": "m"}
    assert "proxy refused the call" in errors(admin.press(NEW, TEST, **connection))["base_url"]
    proxy.tunnel_to = private
    admin.press(NEW, TEST, **connection)
    assert bench.run(models=[{"name": "m", "connection": "vLLM"}])["models"][0]["graded"] == 6
    credentials = "Basic " + base64.b64encode(f"corp\\ops:{password}".encode()).decode()
    assert {(request.path, request.headers["proxy-authorization"]) for request in proxy.requests} == {
        ("models.test:443", credentials)
    }
    assert not any("authorization" in request.headers for request in proxy.requests)
    assert KEY not in str(bench.sql("SELECT * FROM network"))


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"proxy_url": "socks5://proxy.test"}, "proxy_url"),
        ({"proxy_url": f"http://me:{KEY}@proxy.test"}, "proxy_url"),
        ({"proxy_password": KEY}, "proxy_user"),
        ({"certificates": f"-----BEGIN PRIVATE KEY-----\n{KEY}"}, "certificates"),
    ],
)
def test_unusable_network_setting_is_refused_at_its_field(admin, typed, field):
    assert list(errors(admin.press("/settings/network", "Save", **typed))) == [field]


@pytest.mark.parametrize(
    ("stored", "address", "proxy"),
    [
        (None, "https://models.test/v1", "http://variable.test"),
        (None, "https://127.0.0.1:1/v1", None),
        ("http://stored.test", "https://models.test/v1", "http://stored.test"),
        ("http://stored.test", "http://localhost:1/v1", None),
        ("http://stored.test", "https://gpu.corp.test/v1", None),
    ],
)
def test_which_proxy_is_chosen(monkeypatch, stored, address, proxy):
    monkeypatch.setenv("HTTPS_PROXY", "http://variable.test")
    assert network.choose_proxy(Network(proxy_url=stored, direct_hosts="other.test, *.corp.test"), address) == proxy


def test_unusable_proxy_variable_is_refused_without_its_value(monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hunter#2@proxy.test")
    with pytest.raises(InputError, match="HTTPS_PROXY is not") as refused:
        network.choose_proxy(Network(), "https://models.test/v1")
    assert "hunter" not in str(refused.value)
