"""Connecting, testing and changing a team's own endpoint."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from curator_flask.connections import connections, endpoints, urls
from curator_flask.connections.connections import ConnectionDraft
from curator_flask.db.tables import Model, Role
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _
from curator_flask.providers.catalogue import HTTP
from curator_flask.tryouts import endpoint_check
from curator_flask.tryouts.endpoint_check import SampleReply
from curator_flask.web.access import allow
from curator_flask.web.database import db, get_or_404, reading, stop_reading, writing
from curator_flask.web.settings.endpoint_form import EndpointForm

blueprint = Blueprint("endpoints", __name__, url_prefix="/endpoints")


@blueprint.route("/new", methods=["GET", "POST"])
@allow(Role.ADMIN)
def add() -> ResponseReturnValue:
    return _show_test_or_save(None)


@blueprint.route("/<int:model_id>", methods=["GET", "POST"])
@allow(Role.ADMIN)
def edit(model_id: int) -> ResponseReturnValue:
    if get_or_404(reading(), Model, model_id).connection.provider != HTTP:
        abort(404)
    return _show_test_or_save(model_id)


def _show_test_or_save(model_id: int | None) -> ResponseReturnValue:
    """Show the form, or save it. *Test* saves nothing, and shows the form again with the reply."""
    form = EndpointForm(_load(model_id))
    for secret, forget in ((form.key, form.forget_key), (form.headers, form.forget_headers)):
        if forget.data:
            secret.forget()
    reply = None
    if form.validate_on_submit():
        with form.showing_refusals():
            draft = _check_connection(form, _load(model_id))
            if "test" not in request.form:
                return _save(form, draft, model_id)
            reply = _test(form, draft, model_id)
    form.hide_key_in_body()
    try:
        urls.clean_base_url(HTTP, form.base_url.text)
    except FieldError:
        form.base_url.data = urls.without_secrets(form.base_url.text)
    return render_template("settings/endpoint.html", form=form, model=_load(model_id), reply=reply)


def _load(model_id: int | None) -> Model | None:
    return None if model_id is None else get_or_404(reading(), Model, model_id)


def _check_connection(form: EndpointForm, model: Model | None) -> ConnectionDraft:
    """Check the address, the key and the headers. The connection has the endpoint's name, unless a suite named it."""
    has_other_name = model is not None and model.connection.name != model.name
    return connections.check_draft(
        reading(),
        HTTP,
        model.connection if model else None,
        name=model.connection.name if model and has_other_name else form.name.text,
        base_url=form.base_url.text,
        key=form.key.data or "",
        forget_key=form.forget_key.data,
        typed_headers=form.headers.data or "",
        forget_headers=form.forget_headers.data,
    )


def _test(form: EndpointForm, draft: ConnectionDraft, model_id: int | None) -> SampleReply:
    model_settings = form.to_settings()
    endpoint = connections.build_endpoint(reading(), draft)
    stop_reading()
    return endpoint_check.send_sample(db.engine, endpoint, model_settings, model_id, form.sample.read_input())


def _save(form: EndpointForm, draft: ConnectionDraft, model_id: int | None) -> ResponseReturnValue:
    model_settings = form.to_settings()
    with writing() as session:
        model = None if model_id is None else get_or_404(session, Model, model_id)
        endpoints.save(session, draft, model_settings, model)
    flash(_("Saved %(name)s.", name=model_settings.name))
    return redirect(url_for("settings.index"))
