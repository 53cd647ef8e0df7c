"""Bundles style sheets and scripts at start, into the data folder, so that the installation itself can be read-only."""

import hashlib
import io

from flask import Flask, Response, send_from_directory, url_for
from flask_assets import Bundle, Environment

from curator_flask.config import settings
from curator_flask.sharing import html_file
from curator_flask.system import files
from curator_flask.web.access import PUBLIC, allow

STYLES = (
    "vendor/modern-normalize-3.0.1/modern-normalize.css",
    "css/theme.css",
    "css/layout.css",
    "css/components.css",
    "css/forms.css",
    "css/texts.css",
    "css/interpreters.css",
    "css/batches.css",
    "css/jobs.css",
    "css/results.css",
    "css/charts.css",
    "css/deciding.css",
    "css/scores.css",
    "css/matrix.css",
    "css/review.css",
    "css/documents.css",
    "css/settings.css",
)
SCRIPTS = (
    "vendor/idiomorph-0.8.0/idiomorph.min.js",
    "js/regions.js",
    "js/forms.js",
    "js/keys.js",
    "js/choosing.js",
    "js/tabs.js",
)
CHARTS = ("vendor/chart.js-4.6.3/chart.umd.min.js", "js/plots.js", "js/numbers.js", "js/bars.js", "js/points.js")
YEAR_S = 365 * 24 * 3600


def init_app(app: Flask) -> None:
    folder = settings().home / "assets"
    folder.mkdir(exist_ok=True)
    app.config.update(ASSETS_DIRECTORY=str(folder), ASSETS_URL="/assets", ASSETS_LOAD_PATH=[app.static_folder])
    app.config.update(ASSETS_AUTO_BUILD=False, ASSETS_CACHE=False, ASSETS_MANIFEST=False, ASSETS_URL_EXPIRE=False)
    environment = Environment(app)
    bundles = {
        "styles": Bundle(*STYLES, output="styles.%(version)s.css"),
        "scripts": Bundle(*SCRIPTS, output="scripts.%(version)s.js"),
        "charts": Bundle(*CHARTS, output="charts.%(version)s.js"),
        "summary": Bundle(*html_file.STYLES, output="summary.%(version)s.css"),
    }
    environment.register(bundles)
    file_names = {name: _publish(bundle) for name, bundle in bundles.items()}

    @app.get("/assets/<name>")
    @allow(PUBLIC)
    def asset(name: str) -> Response:
        return send_from_directory(folder, name, max_age=YEAR_S)  # The name changes with the content.

    @app.template_global()
    def asset_url(bundle: str) -> str:
        return url_for("asset", name=file_names[bundle])


def _publish(bundle: Bundle) -> str:
    """Build a bundle into a file named after its content, and return the name.

    It is built in memory and moved into place, or another worker could serve half a file.
    """
    content = io.StringIO()
    bundle.build(force=True, output=content)
    data = content.getvalue().encode()
    path = settings().home / "assets" / (bundle.output % {"version": hashlib.sha256(data).hexdigest()[:12]})
    files.publish(path, data)
    return str(path.name)
