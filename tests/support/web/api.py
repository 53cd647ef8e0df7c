"""Calls the API as a program would."""

from curator_flask.accounts import api_tokens, users
from curator_flask.db import database
from curator_flask.db.tables import Role
from curator_flask.providers.prices import to_nano


def make_token(engine, role="member", email=None, budget_usd=None):
    """Make an account with this role, and return a token of it."""
    with database.writing(engine) as session:
        user = users.add(session, email or f"{role}.program@example.org", Role(role), "no password")
        session.flush()
        return api_tokens.create(session, user, "CI", monthly_budget_nano=budget_usd and to_nano(budget_usd))


class Program:
    """A client with a token. Its methods check the status, and return the reply's JSON."""

    def __init__(self, app, token):
        self.token = token
        self.client = app.test_client()
        self.client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {token}"

    def get(self, path, status=200, **query):
        return self._read(self.client.get(f"/api/v1{path}", query_string=query), status)

    def post(self, path, body=None, status=200, key=None, **options):
        headers = {"Idempotency-Key": key} if key else {}
        return self._read(self.client.post(f"/api/v1{path}", json=body, headers=headers, **options), status)

    def list_all(self, path, limit, **query):
        page = self.get(path, limit=limit, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(path, limit=limit, after=page["next"], **query)
            items += page["items"]
        return items

    def _read(self, response, status):
        assert response.status_code == status, response.text
        return response.json["error"] if status >= 400 else response.json
