"""The pages on which people make and revoke their own API tokens."""

from flask import Blueprint, abort, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from wtforms import SelectChoice, SelectField

from curator_flask.accounts import api_tokens
from curator_flask.db.tables import ApiToken, Role, User
from curator_flask.db.tables.base import utc_now
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.jobs import token_budgets
from curator_flask.providers.prices import to_nano
from curator_flask.web.access import allow, current_visitor
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.forms import resubmission
from curator_flask.web.forms.base import NO_AUTOFILL, Form, Line
from curator_flask.web.forms.number_fields import Number
from curator_flask.web.settings.forms import ROLE_NAMES

blueprint = Blueprint("tokens", __name__, url_prefix="/account/tokens")


class TokenForm(Form):
    name = Line(_l("Name"), _l("Say what the token is for, such as “nightly tests”."), render_kw=NO_AUTOFILL)
    role = SelectField(_l("Role"))
    days = Number(
        _l("Days until it expires"),
        minimum=1,
        maximum=api_tokens.MAX_DAYS,
        whole=True,
        required=True,
        default=api_tokens.DEFAULT_DAYS,
    )
    budget = Number(_l("Monthly budget, in US$"), minimum=0.01, maximum=api_tokens.MAX_BUDGET_USD)

    def __init__(self, users_role: Role) -> None:
        # No route of the API needs an admin, so a token gains nothing by that role.
        roles = [role for role in (Role.MEMBER, Role.REVIEWER) if users_role.includes(role)]
        super().__init__(data={"role": roles[0].value})
        self.role.choices = [SelectChoice(role.value, ROLE_NAMES[role]) for role in roles]


@blueprint.route("", methods=["GET", "POST"])
@allow(Role.REVIEWER)
def index() -> str:
    """List the user's tokens, and make a new one, which only this reply shows."""
    visitor = current_visitor()
    form = TokenForm(visitor.role)
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                token = api_tokens.create(
                    session,
                    session.get_one(User, visitor.user_id),
                    form.name.text,
                    role=Role(form.role.data),
                    days=int(form["days"].data),
                    monthly_budget_nano=to_nano(form.budget.data) if form.budget.data else None,
                )
            resubmission.mark_as_done()
            return render_template("accounts/new_token.html", token=token, name=form.name.text)
    tokens = api_tokens.list_tokens(reading(), visitor.user_id)
    return render_template(
        "accounts/tokens.html",
        form=form,
        tokens=tokens,
        used_nano={token.id: token_budgets.count_used_nano(reading(), token) for token in tokens},
        role_names=ROLE_NAMES,
        now=utc_now(),
    )


@blueprint.post("/<int:token_id>/revoke")
@allow(Role.REVIEWER)
def revoke(token_id: int) -> ResponseReturnValue:
    user_id = current_visitor().user_id
    with writing() as session:
        token = get_or_404(session, ApiToken, token_id)
        if token.user_id != user_id:
            abort(404)
        session.delete(token)
    flash(_("Revoked %(name)s. No program can use it any more.", name=token.name))
    return redirect(url_for(".index"))
