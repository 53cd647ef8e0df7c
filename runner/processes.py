"""Starts lanes' processes from a fork server, which has loaded their code once for all of them."""

import multiprocessing
import signal
from dataclasses import dataclass
from multiprocessing import forkserver, reduction
from typing import Any

from runner.signals import STOP_SIGNALS

CONTEXT = multiprocessing.get_context("forkserver")


@dataclass(frozen=True)
class Descriptor:
    """An open file that a child gets a copy of. A lock on it is then held from before the child's first instant."""

    number: int

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (reduction.DupFd(self.number),)


def start_fork_server() -> None:
    """It and its children ignore Ctrl-C and the like: the supervisor tells lanes when to stop."""
    CONTEXT.set_forkserver_preload(["runner.preload"])
    handlers = {number: signal.signal(number, signal.SIG_IGN) for number in STOP_SIGNALS}
    forkserver.ensure_running()
    for number, handler in handlers.items():
        signal.signal(number, handler)


def _received(duplicate: Any) -> Descriptor:
    return Descriptor(duplicate.detach())
