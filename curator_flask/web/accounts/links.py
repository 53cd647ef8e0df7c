"""The pages behind one-time links: the first admin's, invitations and password resets."""

import sys

from flask import Blueprint, Flask, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.accounts import passwords, users
from curator_flask.db.tables import Role
from curator_flask.i18n.translate import _
from curator_flask.web import access
from curator_flask.web.access import PUBLIC, allow
from curator_flask.web.accounts.forms import FirstAdminForm, PasswordForm
from curator_flask.web.database import reading, writing

blueprint = Blueprint("links", __name__)


@blueprint.route("/welcome/<token>", methods=["GET", "POST"])
@allow(PUBLIC)
def first_admin(token: str) -> ResponseReturnValue:
    """Create the first admin's account, and log them in."""
    if not users.is_first_admin_token(reading(), token):
        return _render_dead_link()
    form = FirstAdminForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            email = users.clean_email(form.email.text)
            password_hash = passwords.hash_new(form.password.data or "")
            with writing() as session:
                if not users.is_first_admin_token(session, token):  # Someone else was quicker.
                    return _render_dead_link()
                access.log_in(session, users.add(session, email, Role.ADMIN, password_hash))
            flash(_("You are the admin. Run the sample to try the app, or connect real models in Settings."))
            return redirect(url_for("jobs.index"))
    return render_template("accounts/first_admin.html", form=form)


@blueprint.route("/password/<token>", methods=["GET", "POST"])
@allow(PUBLIC)
def set_password(token: str) -> ResponseReturnValue:
    """Let the holder of an invitation or a reset link choose a password, and log them in."""
    holder = users.find_by_link(reading(), token)
    if holder is None:
        return _render_dead_link()
    form = PasswordForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            password_hash = passwords.hash_new(form.password.data or "")
            with writing() as session:
                if not (user := users.find_by_link(session, token)):
                    return _render_dead_link()
                users.set_password(session, user, password_hash)
                access.log_in(session, user)
            flash(_("Your password is set, and you are logged in."))
            return redirect(url_for("jobs.index"))
    return render_template("accounts/set_password.html", form=form, email=holder.email)


def announce_first_admin(app: Flask) -> None:
    """Print the path at which to create the first admin, if there is no account yet.

    This is for a server that does not know its own URL. `curator serve` prints the whole link.
    """
    with app.app_context():
        if token := users.first_admin_token(reading()):
            print(f"There is no account yet. Create the first admin at /welcome/{token}", file=sys.stderr, flush=True)


def _render_dead_link() -> ResponseReturnValue:
    return render_template("accounts/dead_link.html"), 404
