"""The entry point for `gunicorn wsgi:app`."""

from curator_flask.app import create_app

app = create_app()
