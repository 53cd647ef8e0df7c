"""The entry point for `gunicorn wsgi:app`."""

import sys

from curator_flask.app import create_app
from curator_flask.errors import InputError
from curator_flask.web.accounts.links import announce_first_admin

try:
    app = create_app()
except InputError as problem:
    print(f"Error: {problem}", file=sys.stderr)
    sys.exit(3)  # What gunicorn takes for a worker that cannot boot, and so does not start again.
announce_first_admin(app)
