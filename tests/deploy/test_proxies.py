"""Whose word is taken for a visitor's address."""

import io

import pytest

from curator_flask.app import create_app
from curator_flask.config import settings
from curator_flask.errors import InputError
from tests.support.web.visitor import Visitor

pytestmark = pytest.mark.sqlite


@pytest.mark.parametrize(
    ("proxies", "address"), [("", "127.0.0.1"), (0, "127.0.0.1"), (1, "127.0.0.4"), (2, "127.0.0.3")]
)
def test_only_what_our_own_proxies_forwarded_is_believed(setting, bench, proxies, address):
    setting("reverse_proxies", proxies)
    visitor = Visitor(create_app())
    visitor.client.environ_base |= {
        "HTTP_X_FORWARDED_FOR": "127.0.0.2, 127.0.0.3, 127.0.0.4",
        "HTTP_X_FORWARDED_HOST": "elsewhere.example.org",
        "HTTP_X_FORWARDED_PREFIX": "/elsewhere",
    }
    assert "elsewhere" not in str(visitor.log_in("someone@example.org", "a wrong guess"))
    assert bench.sql("SELECT address FROM login_attempts") == [(address,)]


@pytest.mark.parametrize(("proxies", "size", "read"), [(1, 2_000_000, 2_000_000), (1, 2_000_001, 0), (0, 1000, 0)])
def test_upload_that_is_turned_away_is_still_taken_from_a_proxy(setting, bench, proxies, size, read):
    setting("reverse_proxies", proxies)
    setting("max_file_mb", 1)
    body = {"wsgi.input": io.BytesIO(bytes(size)), "wsgi.input_terminated": True, "CONTENT_LENGTH": str(size)}
    assert create_app().test_client().post("/batches/1/import", environ_overrides=body).status_code >= 300
    assert body["wsgi.input"].tell() == read


@pytest.mark.parametrize(("name", "value"), [("reverse_proxies", "yes"), ("reverse_proxies", -1), ("max_lanes", 0)])
def test_setting_that_is_not_a_count_is_refused_by_name(setting, name, value):
    setting(name, value)
    with pytest.raises(InputError, match=f"CURATOR_{name.upper()} must be a whole number"):
        settings()
