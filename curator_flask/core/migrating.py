"""Makes the data folder, and brings its database up to date, safely beside other processes."""

from sqlalchemy import Engine, inspect, text
from sqlalchemy.exc import DBAPIError

from curator_flask.core import database, keys, locks
from curator_flask.core.errors import InputError
from curator_flask.core.settings import settings, shipped_folder


def open_database() -> Engine:
    """What every command and server calls first."""
    engine = database.connect()
    try:
        settings().home.mkdir(mode=0o700, parents=True, exist_ok=True)
        locks.folder().mkdir(exist_ok=True)
        with locks.holding("set-up"):
            keys.make_secret_if_missing()
            _migrate(engine)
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
