import subprocess
import sys

import pytest

from curator_flask.accounts import users
from curator_flask.db import database
from tests.support.bench import ago
from tests.support.web.visitor import PASSWORD, Visitor, errors, words

NEW = {"password": "a different phrase", "repeat": "a different phrase"}
SET = "Set the password and log in"


def link_on(page):
    return words(page.select_one(".to-copy"))


def test_first_admins_link_works_once(app, engine):
    with database.reading(engine) as session:
        link = f"/welcome/{users.first_admin_token(session)}"
    first, second = Visitor(app), Visitor(app)
    first.get(f"{link}x", status=404)
    opened_meanwhile = second.get(link)
    page = first.press(link, "Create the account", email="me@example.org", password="short", repeat="short")
    assert (list(errors(page)), page.select_one("#email")["value"]) == (["password"], "me@example.org")
    first.press(page, "Create the account", **NEW)
    first.get("/settings")
    second.press(opened_meanwhile, "Create the account", 404, email="late@example.org", **NEW)
    assert not second.is_logged_in


def test_plain_wsgi_server_prints_the_link_and_explains_a_damaged_secret(bench):
    def start():
        return subprocess.run([sys.executable, "-c", "import wsgi"], env=bench.env, capture_output=True, text=True)

    assert "/welcome/" in start().stderr
    (bench.home / "secret.key").write_text("half a k")
    for message in (start().stderr, bench.curator("serve", "--port", 0, status=2).stderr):
        assert message.startswith("Error: The secret key")


def test_login_ignores_the_emails_case_and_says_the_same_for_any_mistake(app, admin):
    visitor = Visitor(app)
    wrong, unknown = visitor.log_in("admin@example.org", "wrong"), visitor.log_in("nobody@example.org")
    assert errors(wrong) == errors(unknown) != {}
    assert visitor.log_in(" Admin@Example.ORG ").address == "/"


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/settings/users", "/settings/users"),
        ("//example.org", "/"),
        ("/\\example.org", "/"),
        ("https://example.org", "/"),
        ("/%09/example.org", "/"),
    ],
)
def test_login_goes_on_only_to_this_site(app, admin, wanted, reached):
    page = Visitor(app).press(f"/login?next={wanted}", "Log in", email="admin@example.org", password=PASSWORD)
    assert page.address == reached


def test_logging_out_kills_a_copied_cookie(app, admin):
    thief = Visitor(app)
    thief.client.set_cookie("curator_session", admin.client.get_cookie("curator_session").value)
    assert thief.is_logged_in
    admin.press("/", "Log out")
    assert not thief.is_logged_in


def test_login_expires(bench, admin):
    bench.sql("UPDATE logins SET created_at = ?", ago(days=15))
    assert not admin.is_logged_in


def test_five_wrong_passwords_block_that_address_for_a_while(app, bench, admin):
    guesser = Visitor(app, "127.0.0.2")
    for _ in range(5):
        guesser.log_in("admin@example.org", "wrong")
    assert "Try again in 15 minutes" in errors(guesser.log_in("ADMIN@example.org", status=429))[""]
    assert Visitor(app).log_in("admin@example.org").address == "/"
    guesser.log_in("admin@example.org", status=429)
    bench.sql("UPDATE login_attempts SET created_at = ?", ago(minutes=16))
    assert guesser.log_in("admin@example.org").address == "/"


def test_invitation_sets_a_password_once(app, bench, admin):
    assert "email" in errors(admin.press("/settings/users/new", "Make the invitation link", email="no at sign"))
    assert (
        "already"
        in errors(admin.press("/settings/users/new", "Make the invitation link", email="ADMIN@example.org"))["email"]
    )
    link = link_on(
        admin.press("/settings/users/new", "Make the invitation link", email="new@example.org", role="reviewer")
    )
    assert link.rpartition("/")[2] not in str(bench.sql("SELECT * FROM users"))
    guest = Visitor(app)
    assert errors(guest.log_in("new@example.org", ""))
    assert list(errors(guest.press(link, SET, password=NEW["password"], repeat="other"))) == ["repeat"]
    guest.press(link, SET, **NEW)
    guest.get("/settings", status=403)
    Visitor(app).get(link, status=404)


def test_reset_link_replaces_the_last_expires_and_logs_old_browsers_out(app, bench, admin, visit):
    member = visit("member")
    first, second = (link_on(admin.press("/settings/users/2", "Make a reset link")) for _ in range(2))
    Visitor(app).get(first, status=404)
    Visitor(app).press(second, SET, **NEW)
    assert not member.is_logged_in
    assert errors(member.log_in("member@example.org"))
    third = link_on(admin.press("/settings/users/2", "Make a reset link"))
    bench.sql("UPDATE users SET link_expires_at = ?", ago(minutes=1))
    Visitor(app).get(third, status=404)


def test_changing_a_password_needs_the_old_one_and_logs_other_browsers_out(app, admin):
    other = Visitor(app)
    other.log_in("admin@example.org")
    assert list(errors(admin.press("/account", "Change the password", current="wrong", **NEW))) == ["current"]
    admin.press("/account", "Change the password", current=PASSWORD, **NEW)
    assert (admin.is_logged_in, other.is_logged_in) == (True, False)
    assert other.log_in("admin@example.org", NEW["password"]).address == "/"


def test_deactivation_and_a_new_role_take_effect_at_once(app, admin, visit):
    second = visit("admin", "second@example.org")
    admin.press("/settings/users/2", "Save the role", role="member")
    second.get("/settings", status=403)
    link = link_on(admin.press("/settings/users/2", "Make a reset link"))
    admin.press("/settings/users/2", "Deactivate")
    assert not second.is_logged_in
    assert errors(second.log_in("second@example.org"))
    second.get(link, status=404)
    admin.press("/settings/users/2", "Reactivate")
    assert second.log_in("second@example.org").address == "/"


def test_last_admin_cannot_step_down_for_one_who_is_only_invited(bench, admin):
    admin.press("/settings/users/new", "Make the invitation link", email="new@example.org", role="admin")
    assert "only admin" in errors(admin.press("/settings/users/1", "Save the role", role="member"))[""]
    assert "only admin" in bench.curator("user", "deactivate", "admin@example.org", status=2).stderr


def test_accounts_from_the_command_line(app, bench):
    add = ("user", "add", "Ops@example.org", "--role", "member", "--password-stdin")
    assert "10 to" in bench.curator(*add, stdin="short\n", status=2).stderr
    bench.curator(*add, stdin=f"{PASSWORD}\r\n")
    assert "already" in bench.curator(*add, stdin=PASSWORD, status=2).stderr
    visitor = Visitor(app)
    assert visitor.log_in("ops@example.org").address == "/"
    bench.curator("user", "password", "ops@example.org", stdin=NEW["password"])
    assert not visitor.is_logged_in
    assert visitor.log_in("ops@example.org", NEW["password"]).address == "/"
    bench.curator("user", "role", "ops@example.org", "reviewer")
    assert bench.curator("user", "list").stdout == "ops@example.org\treviewer\tactive\n"
    assert "no account" in bench.curator("user", "password", "who@example.org", status=2).stderr
