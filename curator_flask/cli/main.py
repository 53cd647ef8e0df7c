"""The entry point of the `curator` command. It turns refusals into exit status 2."""

import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from curator_flask.db import database
from curator_flask.errors import InputError

# Each command's module under `cli/`. The function in it is named after the command, or else after the module.
MODULE_BY_COMMAND = {
    "serve": "serve",
    "supervisor": "serve",
    "demo": "run",
    "run": "run",
    "job": "job.control",
    "monitor": "monitor",
    "import": "import_logs",
    "pull": "pull",
    "cases": "cases",
    "audit": "audit",
    "grade": "grade",
    "user": "user",
    "token": "token",
    "prices": "prices",
    "backup": "backup",
    "restore": "backup",
}


class Refusal(click.ClickException):
    """Unusable input or an unusable database, which click reports in one line."""

    exit_code = 2


class LazyCommandGroup(click.Group):
    """The top-level commands. Only the one that was asked for is imported, so that it starts quickly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_BY_COMMAND)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULE_BY_COMMAND:
            return None
        module_name = MODULE_BY_COMMAND[cmd_name]
        module = import_module(f"curator_flask.cli.{module_name}")
        command: click.Command = getattr(module, cmd_name, None) or getattr(module, module_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as problem:
            raise Refusal(str(problem)) from None
        except database.DATABASE_UNAVAILABLE as problem:
            raise Refusal(f"The database cannot be used now: {database.describe_cause(problem)}") from None


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="curator-benchmarks")
def main() -> None:
    """Choose the AI model for a chain of prompts by measuring it on your own cases.

    To see a first result, run `curator demo`. To use the web app, run `curator serve`.

    A suite is a TOML file that names your prompts, cases and models. A job is one run of those cases on those models.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Results are JSON, whatever the locale.
    gc.freeze()  # Or the command would take half a second longer to end, while Python collects the loaded modules.
