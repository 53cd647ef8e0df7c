"""Puts the web app together."""

from flask import Flask

from curator_flask.core.settings import shipped_folder
from curator_flask.web import assets, database, errors, headers, language
from curator_flask.web.jobs import views as jobs
from curator_flask.web.results import views as results


def create_app() -> Flask:
    app = Flask("curator_flask", template_folder=shipped_folder("templates"))
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    for part in (database, language, assets, headers, errors):
        part.init_app(app)
    for views in (jobs, results):
        app.register_blueprint(views.blueprint)
    return app
