"""The page that sets up single sign-on, and the button that unlinks an account from it."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from wtforms import BooleanField, RadioField, SelectChoice, SelectField

from curator_flask.connections import urls
from curator_flask.db.tables import IdentityProvider, ProviderKind, Role, User
from curator_flask.i18n.translate import _
from curator_flask.i18n.translate import lazy_gettext as _l
from curator_flask.sign_on import identities, issuers, setup
from curator_flask.system import encryption
from curator_flask.web.access import allow
from curator_flask.web.accounts.sign_on_views import build_redirect_uri
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.forms.base import Form, Line
from curator_flask.web.forms.remembering_fields import Secret
from curator_flask.web.settings.forms import NO_AUTOCORRECT, ROLE_NAMES, SECRET

KIND_NAMES = {
    ProviderKind.ENTRA: "Microsoft Entra ID",
    ProviderKind.GOOGLE: "Google",
    ProviderKind.KEYCLOAK: "Keycloak",
    ProviderKind.OTHER: _l("Another provider"),
}

blueprint = Blueprint("sign_on", __name__)


class SignOnForm(Form):
    kind = RadioField(
        _l("Identity provider"),
        choices=[SelectChoice(kind.value, name) for kind, name in KIND_NAMES.items()],
        default=ProviderKind.ENTRA,
    )
    issuer = Line(_l("Issuer"), max_length=500, render_kw=NO_AUTOCORRECT)
    client_id = Line(
        _l("Client id"), _l("Enter the client id that the provider gave this app."), render_kw=NO_AUTOCORRECT
    )
    # Under this name, the other fields refuse a copy of it, and no error page repeats it.
    key = Secret(_l("Client secret"), filters=[lambda value: (value or "").strip()], render_kw=SECRET)
    allowed_domains = Line(_l("Allowed domains"), max_length=2000, render_kw=NO_AUTOCORRECT)
    domain_role = SelectField(
        _l("Role of their new accounts"),
        choices=[SelectChoice(role.value, ROLE_NAMES[role]) for role in setup.DOMAIN_ROLES],
    )
    unlink_everyone = BooleanField(_l("Unlink every account"))

    @classmethod
    def from_stored(cls, provider: IdentityProvider | None) -> "SignOnForm":
        if provider is None:
            return cls()
        return cls(
            kind=provider.kind.value,
            issuer=provider.issuer,
            client_id=provider.client_id,
            allowed_domains=", ".join(provider.allowed_domains),
            domain_role=provider.domain_role.value,
        )

    def to_draft(self) -> setup.Draft:
        return setup.Draft(
            kind=ProviderKind(self.kind.data),
            issuer=self.issuer.text,
            client_id=self.client_id.text,
            client_secret=self.key.data or "",
            allowed_domains=self.allowed_domains.text,
            domain_role=Role(self.domain_role.data),
            unlink_everyone=self.unlink_everyone.data,
        )


@blueprint.route("/sign-on", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    form = SignOnForm.from_stored(setup.load(reading()))
    if form.validate_on_submit():
        with form.showing_refusals():
            stop_reading()
            setup.check_and_save(db.engine, form.to_draft())
            flash(
                _(
                    "The provider answered, and single sign-on is on. Now try a sign-in, which is the only way to "
                    "test the client secret."
                )
            )
            return redirect(url_for(".edit"))
    if form.issuer.errors and not issuers.GUID.fullmatch(form.issuer.text):
        form.issuer.data = urls.without_secrets(form.issuer.text)  # A secret that was pasted here is not sent back.
    provider = setup.load(reading())
    redirect_uri = build_redirect_uri()
    return render_template(
        "settings/sign_on.html",
        form=form,
        provider=provider,
        is_secret_readable=provider is not None and encryption.can_decrypt(provider.encrypted_client_secret),
        redirect_uri=redirect_uri,
        is_redirect_secure=issuers.is_secure(redirect_uri),
    )


@blueprint.post("/sign-on/off")
@allow(Role.ADMIN)
def turn_off() -> ResponseReturnValue:
    with writing() as session:
        setup.turn_off(session)
    flash(_("Single sign-on is off. People who have no password need a link from Users to log in again."))
    return redirect(url_for(".edit"))


@blueprint.post("/users/<int:user_id>/unlink")
@allow(Role.ADMIN)
def unlink(user_id: int) -> ResponseReturnValue:
    with writing() as session:
        user = get_or_404(session, User, user_id)
        identities.unlink(session, user)
    flash(_("Unlinked %(email)s.", email=user.email))
    return redirect(url_for("settings.users.edit", user_id=user_id))
