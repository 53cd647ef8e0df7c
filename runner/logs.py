"""The runner's log, on standard error. It holds ids and causes, never keys or documents."""

import logging

log = logging.getLogger("runner")


def set_up(quiet: bool) -> None:
    # The format is gunicorn's, whose lines `curator serve` mixes with these.
    handler = logging.StreamHandler()
    handler.setFormatter(
        logging.Formatter("[%(asctime)s] [%(process)d] [%(levelname)s] %(message)s", "%Y-%m-%d %H:%M:%S %z")
    )
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
