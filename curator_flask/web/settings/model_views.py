"""Adding, pricing, testing and removing a connection's models."""

from contextlib import suppress
from datetime import date

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from curator_flask.connections import connections, models
from curator_flask.db.tables import Model, ProviderConnection, Role
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.providers.catalogue import HTTP
from curator_flask.providers.listing import Listing
from curator_flask.providers.text import one_line
from curator_flask.providers.types import Endpoint
from curator_flask.tryouts import connection_check, model_lists
from curator_flask.web.access import allow
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.settings.connection_views import flash_saved
from curator_flask.web.settings.forms import ModelForm, SearchForm, TypedModelForm

MAX_LISTED = 300

blueprint = Blueprint("models", __name__)


@blueprint.route("/connections/<int:connection_id>/models", methods=["GET", "POST"])
@allow(Role.ADMIN)
def add(connection_id: int) -> ResponseReturnValue:
    """Show the page for adding models, and add one whose id was typed."""
    form = TypedModelForm()
    if form.validate_on_submit():
        with form.showing_refusals():
            with writing() as session:
                added = models.add_ids(session, _get_provider_connection(session, connection_id), [form.model.text])
                if not added:
                    raise FieldError("model", _("This connection already has that model."))
            flash(_("Added %(name)s. Check its price, and test it.", name=added[0].name))
            return redirect(url_for(".edit", model_id=added[0].id))
    return _render_add_page(connection_id, form, SearchForm(formdata=None), None)


@blueprint.post("/connections/<int:connection_id>/models/fetch")
@allow(Role.ADMIN)
def fetch(connection_id: int) -> str:
    """Ask the provider for its models, and list those that match the search."""
    form = SearchForm()
    listed = None
    if form.validate():
        with form.showing_refusals():
            _get_provider_connection(reading(), connection_id)
            stop_reading()
            listing = model_lists.fetch(db.engine, connection_id)
            listed = {
                model_id: day for model_id, day in listing.items() if form.search.text.lower() in model_id.lower()
            }
    return _render_add_page(connection_id, TypedModelForm(formdata=None), form, listed)


@blueprint.post("/connections/<int:connection_id>/models/chosen")
@allow(Role.ADMIN)
def add_chosen(connection_id: int) -> ResponseReturnValue:
    """Add the models that were ticked in the provider's list."""
    ticked = [one_line(model_id, 200) for model_id in request.form.getlist("chosen")[:MAX_LISTED]]
    with writing() as session:
        connection = _get_provider_connection(session, connection_id)
        added = models.add_ids(session, connection, [model_id for model_id in ticked if model_id])
        for model in added:
            with suppress(ValueError):
                model.retires_on = date.fromisoformat(request.form.get(f"retires-{model.model}", ""))
    if added:
        flash(ngettext("Added %(num)s model.", "Added %(num)s models.", len(added)))
    else:
        flash(_("No new model was selected."))
    return redirect(url_for("settings.index"))


@blueprint.route("/models/<int:model_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(model_id: int) -> ResponseReturnValue:
    model = get_or_404(reading(), Model, model_id)
    if model.connection.provider == HTTP:
        return redirect(url_for("settings.endpoints.edit", model_id=model_id))
    form = ModelForm(model)
    if form.validate_on_submit():
        with form.showing_refusals():
            model_settings = form.to_settings()
            check_result = None
            if "test" in request.form:
                endpoint = _load_endpoint(model.connection_id)
                check_result = connection_check.check_model(db.engine, endpoint, model_settings, model_id)
            with writing() as session:
                model = get_or_404(session, Model, model_id)
                models.save(session, model.connection, model_settings, model)
            flash_saved(model_settings.name, check_result)
            return redirect(url_for("settings.index"))
    model = get_or_404(reading(), Model, model_id)
    listed = models.listed_price(model.connection, model.model)
    return render_template("settings/model.html", form=form, model=model, listed=listed)


@blueprint.route("/models/<int:model_id>/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(model_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with writing() as session:
            model = get_or_404(session, Model, model_id)
            models.remove(session, model)
        flash(_("Removed %(name)s.", name=model.name))
        return redirect(url_for("settings.index"))
    return render_template("settings/remove_model.html", model=get_or_404(reading(), Model, model_id))


def _get_provider_connection(session: Session, connection_id: int) -> ProviderConnection:
    """Return a connection that models can be added to, which an endpoint's is not."""
    connection = get_or_404(session, ProviderConnection, connection_id)
    return abort(404) if connection.provider == HTTP else connection


def _load_endpoint(connection_id: int) -> Endpoint:
    """Return where to call a connection, and close the read session ahead of that call."""
    endpoint = connections.load_endpoint(reading(), _get_provider_connection(reading(), connection_id))
    stop_reading()
    return endpoint


def _render_add_page(connection_id: int, typed: TypedModelForm, search: SearchForm, listed: Listing | None) -> str:
    """Render the page for adding models. `listed` is None until the provider's list has been fetched."""
    connection = _get_provider_connection(reading(), connection_id)
    shown_ids = list(listed or ())[:MAX_LISTED]
    return render_template(
        "settings/add_models.html",
        connection=connection,
        form=search if search.errors else typed,
        typed=typed,
        search=search,
        retirements=listed,
        total=None if listed is None else len(listed),
        prices={model_id: models.listed_price(connection, model_id) for model_id in shown_ids},
    )
