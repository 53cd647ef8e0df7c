"""Makes the data folder, and brings its database up to date, safely beside other processes."""

import logging

from sqlalchemy import Engine, exists, inspect, select, text
from sqlalchemy.exc import DBAPIError

from curator_flask.core import database, keys, locks
from curator_flask.core.errors import InputError
from curator_flask.core.settings import settings, shipped_folder
from curator_flask.core.tables import ProviderConnection


def open_database() -> Engine:
    """What every command and server calls first."""
    engine = database.connect()
    try:
        settings().home.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks.folder().mkdir(exist_ok=True)
        with locks.holding("set-up"):
            _migrate(engine)
            if not keys.secret_path().exists():
                keys.make_secret()
                _warn_of_lost_keys(engine)
    except OSError as problem:
        cause = f"The data folder {settings().home} cannot be used: {problem.strerror}."
        raise InputError(f"{cause} Set CURATOR_HOME to a folder that you can write to.") from None
    except DBAPIError as problem:
        place = engine.url.database if engine.dialect.name == "sqlite" else engine.url
        raise InputError(f"The database {place} cannot be opened: {problem.orig}") from None
    return engine


def revisions() -> list[str]:
    """Oldest first. Read from the files' names, since loading Alembic would slow every command."""
    return sorted(path.name.partition("_")[0] for path in shipped_folder("migrations").glob("versions/[0-9]*.py"))


def _warn_of_lost_keys(engine: Engine) -> None:
    with engine.connect() as connection:
        if connection.scalar(select(exists().where(ProviderConnection.encrypted_key.is_not(None)))):
            logging.getLogger(__name__).warning(
                "Warning: the secret key %s was missing, so a new one was made. Stored provider keys cannot be read "
                "until you put the old file back, or give each key again.",
                keys.secret_path(),
            )


def _migrate(engine: Engine) -> None:
    with engine.connect() as connection:
        is_new = not inspect(connection).has_table("alembic_version")
        current = None if is_new else connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current == revisions()[-1]:
        return
    if current is not None and current not in revisions():
        raise InputError("The database was written by a newer Curator Benchmarks. Upgrade this installation.")

    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(shipped_folder("migrations")).replace("%", "%%"))
    command.upgrade(config, "head")
