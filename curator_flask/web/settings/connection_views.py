"""Adding, testing, changing and removing a connection."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.connections import connections, models, urls
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db.tables import ProviderConnection, Role
from curator_flask.errors import FieldError
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import PROVIDERS
from curator_flask.tryouts import connection_check
from curator_flask.web.access import allow
from curator_flask.web.database import db, found, reading, stop_reading, writing
from curator_flask.web.settings.forms import ConnectionForm

blueprint = Blueprint("connections", __name__, url_prefix="/connections")


@blueprint.get("/new")
@allow(Role.ADMIN)
def choose() -> str:
    return render_template("settings/choose_provider.html")


@blueprint.route("/new/<provider>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def add(provider: str) -> ResponseReturnValue:
    preset = PROVIDERS.get(provider) or abort(404)
    name = connections.free_name(reading(), connections.provider_title(provider))
    form = ConnectionForm(name=name, base_url=preset.address, model=preset.example_model)
    return _submit(form, provider, None)


@blueprint.route("/<int:connection_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(connection_id: int) -> ResponseReturnValue:
    old = found(reading(), ProviderConnection, connection_id)
    form = ConnectionForm(name=old.name, base_url=old.base_url, model=old.models[0].model if old.models else "")
    return _submit(form, old.provider, old)


@blueprint.route("/<int:connection_id>/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(connection_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with writing() as session:
            connection = found(session, ProviderConnection, connection_id)
            connections.remove(session, connection)
        flash(_("Removed %(name)s.", name=connection.name))
        return redirect(url_for("settings.index"))
    connection = found(reading(), ProviderConnection, connection_id)
    unfinished = connections.unfinished_jobs(reading(), connection)
    return render_template("settings/remove_connection.html", connection=connection, unfinished=unfinished)


def _submit(form: ConnectionForm, provider: str, old: ProviderConnection | None) -> ResponseReturnValue:
    if form.validate_on_submit():
        with form.showing_refusals():
            draft = connections.check_draft(
                reading(),
                provider,
                old,
                name=form.name.text,
                base_url=form.base_url.text,
                key=form.key.data or "",
                forget_key=form.forget_key.data,
            )
            tested = _test(draft, form.model.text, old) if "test" in request.form else None
            with writing() as session:
                connection = connections.save(session, draft, old and found(session, ProviderConnection, old.id))
                if form.model.text and not connection.models:
                    models.add_ids(session, connection, [form.model.text])
                has_models = bool(connection.models)
            flash_saved(connection.name, tested)
            return redirect(
                url_for("settings.index") if has_models else url_for("settings.models.add", connection_id=connection.id)
            )
    form.base_url.data = urls.without_secrets(form.base_url.text)
    return render_template("settings/connection.html", form=form, provider=provider, connection=old)


def flash_saved(name: str, tested: connection_check.CheckResult | None) -> None:
    message = _("Saved %(name)s.", name=name)
    if tested:
        time = figures.duration(tested.duration_s)
        message += " " + _("%(model)s answered in %(time)s.", model=tested.served_model, time=time)
    flash(message)


def _test(
    draft: connections.ConnectionDraft, model: str, old: ProviderConnection | None
) -> connection_check.CheckResult:
    if not model:
        raise FieldError("model", _("Enter a model's id to test with, or save without testing and fetch the list."))
    endpoint = connections.endpoint_for(reading(), draft)
    stored = next((each for each in old.models if each.model == model), None) if old else None
    chosen = ModelSettings(name=model, model=model, rates=stored.rates if stored else None)
    model_id = stored.id if stored else None
    stop_reading()
    return connection_check.check_model(db.engine, endpoint, chosen, model_id)
