"""Updating the price list, by download or from a file."""

from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.config import settings
from curator_flask.connections import network, price_updates
from curator_flask.db.tables import Role
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.web.access import allow
from curator_flask.web.database import reading, stop_reading, writing
from curator_flask.web.settings.forms import PriceListForm

blueprint = Blueprint("prices", __name__)


@blueprint.route("/prices", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit() -> ResponseReturnValue:
    form = PriceListForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            text = None if "reset" in request.form else price_updates.check(_obtain_list(form))
            with writing() as session:
                price_updates.save(session, text)
            flash(_("The price list is updated.") if text else _("The built-in price list is in use."))
            return redirect(url_for(".edit"))
    return render_template(
        "settings/prices.html", form=form, update=price_updates.find_current(reading()), url=settings().price_list_url
    )


def _obtain_list(form: PriceListForm) -> bytes:
    if "download" in request.form:
        route = network.find_route(reading(), settings().price_list_url)
        stop_reading()
        return price_updates.download(route)
    if not form.file.data:
        raise FieldError("file", _("Choose a file to import."))
    return bytes(form.file.data.read(price_updates.MAX_BYTES + 1))
