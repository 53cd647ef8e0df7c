"""The page for the outgoing proxy and the private certificate authorities."""

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from curator_flask.connections import network, urls
from curator_flask.db.tables import Role
from curator_flask.i18n.translate import _
from curator_flask.web.access import allow
from curator_flask.web.database import reading, writing
from curator_flask.web.settings.forms import NetworkForm

blueprint = Blueprint("network", __name__)


@blueprint.route("/network", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    form = NetworkForm(obj=network.load(reading()))
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                network.save(session, **{field.name: field.data or "" for field in form if field.name != "csrf_token"})
            flash(
                _(
                    "Saved. Test a connection to try it. Models that are running now keep the old settings until they "
                    "next start."
                )
            )
            return redirect(url_for(".edit"))
    # A secret that was pasted into the wrong field is not sent back.
    form.proxy_url.data = urls.without_secrets(form.proxy_url.text)
    if "PRIVATE KEY" in (form.certificates.data or ""):
        form.certificates.data = ""
    stored = network.load(reading())
    return render_template(
        "settings/network.html", form=form, network=stored, authorities=network.load_authorities(stored)
    )
