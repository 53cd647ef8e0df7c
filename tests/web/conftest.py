import pytest

from curator_flask.app import create_app
from curator_flask.core import accounts, database, passwords
from tests.support.visitor import PASSWORD, Visitor


@pytest.fixture(scope="session")
def password_hash():
    return passwords.hash_new(PASSWORD)


@pytest.fixture
def app():
    return create_app()


@pytest.fixture
def visit(app, engine, password_hash):
    """Makes an account with this role, and gives a visitor who is logged in to it."""

    def visit(role, email=None):
        email, visitor = email or f"{role}@example.org", Visitor(app)
        with database.writing(engine) as session:
            accounts.add(session, email, role, password_hash)
        visitor.log_in(email)
        return visitor

    return visit


@pytest.fixture
def admin(visit):
    return visit("admin")
