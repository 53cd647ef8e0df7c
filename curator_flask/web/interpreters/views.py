"""The pages for interpreters: the list, the editor, and their versions."""

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import select
from sqlalchemy.orm import Session

from curator_flask.batches import batches, document_inputs
from curator_flask.db.tables import Interpreter, Role, Version
from curator_flask.i18n.translate import _
from curator_flask.interpreters import version_diff
from curator_flask.interpreters import versions as interpreters
from curator_flask.interpreters.definitions import Definition
from curator_flask.jobs.planning import model_choices
from curator_flask.providers.text import one_line
from curator_flask.web import deletion
from curator_flask.web.access import allow
from curator_flask.web.database import get_or_404, reading, writing
from curator_flask.web.interpreters import editor, tryout_views
from curator_flask.web.paging import Paging

PER_PAGE = 20

blueprint = Blueprint("interpreters", __name__, url_prefix="/interpreters")
blueprint.register_blueprint(tryout_views.blueprint)


@blueprint.get("")
@allow(Role.MEMBER)
def index() -> str:
    session = reading()
    all_interpreters = interpreters.list_interpreters(session)
    paging = Paging.from_request(len(all_interpreters), PER_PAGE)
    rows = [
        (interpreters.latest_version(session, interpreter.id), len(batches.list_batches(session, interpreter.id)))
        for interpreter in paging.items_on_page(all_interpreters)
    ]
    return render_template("interpreters/index.html", rows=rows, paging=paging)


@blueprint.route("/new", methods=["GET", "POST"])
@allow(Role.MEMBER)
def new() -> ResponseReturnValue:
    return editor.show_or_save(None)


@blueprint.route("/<int:interpreter_id>", methods=["GET", "POST"])
@allow(Role.MEMBER)
def edit(interpreter_id: int) -> ResponseReturnValue:
    return editor.show_or_save(interpreter_id)


@blueprint.get("/<int:interpreter_id>/versions")
@allow(Role.MEMBER)
def versions(interpreter_id: int) -> str:
    """Show what version `?number=` changes from version `?against=`: by default, the latest from the one before."""
    session = reading()
    history = interpreters.list_versions(session, get_or_404(session, Interpreter, interpreter_id).id)
    selected = _get_version_or_404(session, interpreter_id, request.args.get("number", history[0].number, type=int))
    against = request.args.get("against", selected.number - 1, type=int)
    old = Definition((), ())
    if against:
        old = interpreters.load_definition(_get_version_or_404(session, interpreter_id, against))
    changes = list(
        version_diff.find_changes(old, interpreters.load_definition(selected), model_choices.names_by_id(session))
    )
    return render_template(
        "interpreters/versions.html", history=history, selected_version=selected, against=against, changes=changes
    )


@blueprint.post("/<int:interpreter_id>/versions/<int:number>/restore")
@allow(Role.MEMBER)
def restore(interpreter_id: int, number: int) -> ResponseReturnValue:
    """Save an earlier version's inputs and steps as the latest version."""
    with writing() as session:
        old = _get_version_or_404(session, interpreter_id, number)
        definition = interpreters.load_definition(old)
        document_inputs.check_none_becomes_text(
            session, interpreters.latest_version(session, interpreter_id), definition
        )
        version = batches.save_interpreter(session, old.interpreter, old.interpreter.name, definition)
    flash(_("Version %(new)s has the inputs and steps of version %(old)s.", new=version.number, old=number))
    return redirect(url_for(".edit", interpreter_id=interpreter_id))


@blueprint.post("/<int:interpreter_id>/duplicate")
@allow(Role.MEMBER)
def duplicate(interpreter_id: int) -> ResponseReturnValue:
    with writing() as session:
        interpreter = get_or_404(session, Interpreter, interpreter_id)
        copy_name = one_line(request.form["copy"], 200) or abort(400)
        version = interpreters.duplicate(session, interpreter, copy_name)
    flash(_("This is the copy. The batches stay with the original."))
    return redirect(url_for(".edit", interpreter_id=version.interpreter_id))


@blueprint.route("/<int:interpreter_id>/delete", methods=["GET", "POST"])
@allow(Role.MEMBER)
def delete(interpreter_id: int) -> ResponseReturnValue:
    back_url = url_for(".edit", interpreter_id=interpreter_id)
    return deletion.confirm_and_delete(Interpreter, interpreter_id, back_url, next_url=url_for(".index"))


def _get_version_or_404(session: Session, interpreter_id: int, number: int) -> Version:
    latest = interpreters.latest_version(session, get_or_404(session, Interpreter, interpreter_id).id)
    if not 1 <= number <= latest.number:
        abort(404)
    return session.scalars(select(Version).filter_by(interpreter_id=interpreter_id, number=number)).one()
