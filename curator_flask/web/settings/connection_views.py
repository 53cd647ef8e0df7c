"""Adding, testing, changing and removing a connection."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.connections import connections, models, urls
from curator_flask.connections.model_settings import ModelSettings
from curator_flask.db.tables import ProviderConnection, Role
from curator_flask.errors import FieldError
from curator_flask.i18n import figures
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import CONNECTABLE, HTTP
from curator_flask.tryouts import connection_check
from curator_flask.web.access import allow
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.settings.forms import ConnectionForm

blueprint = Blueprint("connections", __name__, url_prefix="/connections")


@blueprint.get("/new")
@allow(Role.ADMIN)
def choose() -> str:
    """List the providers that a new connection can be for."""
    return render_template("settings/choose_provider.html")


@blueprint.route("/new/<provider>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def add(provider: str) -> ResponseReturnValue:
    preset = CONNECTABLE.get(provider) or abort(404)
    name = connections.choose_free_name(reading(), connections.provider_title(provider))
    form = ConnectionForm(name=name, base_url=preset.address, model=preset.example_model)
    return _show_or_save(form, provider, None)


@blueprint.route("/<int:connection_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(connection_id: int) -> ResponseReturnValue:
    existing = get_or_404(reading(), ProviderConnection, connection_id)
    if existing.provider == HTTP and existing.models:
        return redirect(url_for("settings.endpoints.edit", model_id=existing.models[0].id))
    if existing.provider == HTTP:
        return redirect(url_for("settings.index"))
    first_model = existing.models[0].model if existing.models else ""
    form = ConnectionForm(name=existing.name, base_url=existing.base_url, model=first_model)
    return _show_or_save(form, existing.provider, existing)


@blueprint.route("/<int:connection_id>/remove", methods=["GET", "POST"])
@allow(Role.ADMIN)
def remove(connection_id: int) -> ResponseReturnValue:
    if request.method == "POST":
        with writing() as session:
            connection = get_or_404(session, ProviderConnection, connection_id)
            connections.remove(session, connection)
        flash(_("Removed %(name)s.", name=connection.name))
        return redirect(url_for("settings.index"))
    connection = get_or_404(reading(), ProviderConnection, connection_id)
    unfinished = connections.list_unfinished_job_ids(reading(), connection)
    return render_template("settings/remove_connection.html", connection=connection, unfinished=unfinished)


def _show_or_save(form: ConnectionForm, provider: str, existing: ProviderConnection | None) -> ResponseReturnValue:
    """Show the connection's form, or save it, testing it first if *Test* was pressed."""
    for secret, forget in ((form.key, form.forget_key), (form.headers, form.forget_headers)):
        if forget.data:
            secret.forget()
    if form.validate_on_submit():
        with form.showing_refusals():
            draft = connections.check_draft(
                reading(),
                provider,
                existing,
                name=form.name.text,
                base_url=form.base_url.text,
                key=form.key.data or "",
                forget_key=form.forget_key.data,
                typed_headers=form.headers.data or "",
                forget_headers=form.forget_headers.data,
            )
            check_result = _test_connection(draft, form.model.text, existing) if "test" in request.form else None
            with writing() as session:
                stored = get_or_404(session, ProviderConnection, existing.id) if existing else None
                connection = connections.save(session, draft, stored)
                if form.model.text and not connection.models:
                    models.add_ids(session, connection, [form.model.text])
                has_models = bool(connection.models)
            flash_saved(connection.name, check_result)
            if has_models:
                return redirect(url_for("settings.index"))
            return redirect(url_for("settings.models.add", connection_id=connection.id))
    form.base_url.data = urls.without_secrets(form.base_url.text)
    return render_template("settings/connection.html", form=form, provider=provider, connection=existing)


def flash_saved(name: str, check_result: connection_check.CheckResult | None) -> None:
    """Say that a connection or a model was saved, and how its test went if it had one."""
    message = _("Saved %(name)s.", name=name)
    if check_result:
        time = figures.duration(check_result.duration_s)
        message += " " + _("%(model)s answered in %(time)s.", model=check_result.served_model, time=time)
    flash(message)


def _test_connection(
    draft: connections.ConnectionDraft, model: str, existing: ProviderConnection | None
) -> connection_check.CheckResult:
    """Send one test call through a connection that has not been saved yet."""
    if not model:
        raise FieldError(
            "model", _("Enter a model's id to test with. Or save without testing, and choose from the provider's list.")
        )
    endpoint = connections.build_endpoint(reading(), draft)
    stored = next((candidate for candidate in existing.models if candidate.model == model), None) if existing else None
    # A gateway may turn down any request that lacks the model's extra fields.
    parameters = {name: value for name, value in stored.parameters.items() if name == "extra_body"} if stored else {}
    model_settings = ModelSettings(
        name=model, model=model, parameters=parameters, rates=stored.rates if stored else None
    )
    model_id = stored.id if stored else None
    stop_reading()
    return connection_check.check_model(db.engine, endpoint, model_settings, model_id)
