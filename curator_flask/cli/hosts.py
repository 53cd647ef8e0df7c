"""Chooses where a command does its work: on this machine, or on the server that `--server` names."""

import click

from curator_flask.cli.local import Local
from curator_flask.cli.remote import Remote

Host = Local | Remote

server_option = click.option(
    "--server",
    "host",
    metavar="URL",
    callback=lambda _context, _option, url: Local() if url is None else Remote(url),
    help="Use this server, with the token in CURATOR_TOKEN.",
)
