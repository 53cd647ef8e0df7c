import pytest

from curator_flask.accounts import passwords, users
from curator_flask.db import database
from tests.deploy.client import ADMIN
from tests.deploy.nginx import Nginx
from tests.deploy.services import Services
from tests.support.web.visitor import PASSWORD
from tests.web.conftest import app, browser, compiled_templates, password_hash, visit  # noqa: F401


@pytest.fixture
def services(bench):
    return Services(bench)


@pytest.fixture
def prefix():
    return ""


@pytest.fixture
def site(services, tmp_path, prefix):
    """nginx in front of the web service."""
    with Nginx(tmp_path / "nginx", services, prefix) as nginx:
        nginx.web = services.start_web()
        yield nginx


@pytest.fixture
def account(engine):
    with database.writing(engine) as session:
        users.add(session, ADMIN, "admin", passwords.hash_new(PASSWORD))


@pytest.fixture
def admin(site, account):
    with site.client() as client:
        client.log_in()
        yield client
