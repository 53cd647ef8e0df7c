"""What is done to a running installation. Each fault says whether it found something to hit."""

import random
import resource
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import psutil
import requests

from benchmarks.chaos.job import MISCHIEF, Scripted
from benchmarks.support.postgres import Postgres
from benchmarks.support.provider import Mischief
from benchmarks.support.rig import Rig, is_lane, is_supervisor, until
from curator_flask.db import database

LEASE_S = 8
MAY_LOSE_CALLS = ("kill -9 a lane", "kill -9 a supervisor and its lanes", "freeze a lane")
Fault = Callable[[], bool]


class Installation:
    """`curator serve`, and a second supervisor that is restarted as systemd would."""

    def __init__(self, rig: Rig, scripted: Scripted, chance: random.Random, postgres: Postgres | None) -> None:
        self._rig, self._scripted, self._chance, self._postgres = rig, scripted, chance, postgres
        rig.env["CURATOR_LEASE_S"] = str(LEASE_S)
        self._server, self._address = rig.serve()
        self._second = rig.start("supervisor")

    def faults(self) -> dict[str, Fault]:
        found: dict[str, Fault] = {
            "kill -9 a lane": partial(self._signal, self._lanes, signal.SIGKILL),
            "kill -9 a supervisor": partial(self._signal, self._supervisors, signal.SIGKILL),
            "kill -9 a supervisor and its lanes": self._kill_family,
            "kill -9 a gunicorn worker": self._kill_worker,
            "freeze a lane": self._freeze,
            "SIGTERM a lane": partial(self._signal, self._lanes, signal.SIGTERM),
            "SIGTERM a supervisor": partial(self._signal, self._supervisors, signal.SIGTERM),
            "SIGTERM the server": self._restart_server,
            "lock the database": self._lock,
        }
        if self._postgres:
            found["restart the database"] = partial(self._restart_database, self._postgres, "fast")
            found["crash the database"] = partial(self._restart_database, self._postgres, "immediate")
        else:
            found["fill the disk"] = self._fill_disk
        return found | {f"provider: {each.__name__}": partial(self._misbehave, each) for each in MISCHIEF}

    def tend(self) -> None:
        if self._server.poll() is not None:
            raise RuntimeError(f"curator serve ended. The log ends with: {self._rig.log.read_text()[-3000:]}")
        if self._second.poll() is not None:
            self._second = self._rig.start("supervisor")

    def shut_down(self) -> None:
        """Raises TimeoutError if a process is left."""
        for process in (self._server, self._second):
            with suppress(psutil.Error):
                process.terminate()
        until(lambda: not self._rig.processes(), 60)

    def _lanes(self) -> list[psutil.Process]:
        return [process for process in self._rig.processes() if is_lane(process)]

    def _supervisors(self) -> list[psutil.Process]:
        """Those that have a lane."""
        return [parent for lane in self._lanes() if (parent := lane.parent()) and is_supervisor(parent)]

    def _signal(self, among: Callable[[], list[psutil.Process]], number: int) -> bool:
        self._chance.choice(among()).send_signal(number)
        return True

    def _kill_family(self) -> bool:
        supervisor = self._chance.choice(self._supervisors())
        for process in (supervisor, *supervisor.children()):
            with suppress(psutil.Error):
                process.kill()
        return True

    def _kill_worker(self) -> bool:
        masters = [child for child in self._server.children() if "gunicorn" in child.cmdline()]
        self._chance.choice([worker for master in masters for worker in master.children()]).kill()
        with requests.Session() as session:
            session.trust_env = False
            session.get(f"{self._address}/health?only=database", timeout=60).raise_for_status()
        return True

    def _freeze(self) -> bool:
        """Some wake within their lease, and some after it."""

        def thaw() -> None:
            with suppress(psutil.Error):
                lane.resume()

        (lane := self._chance.choice(self._lanes())).suspend()
        threading.Timer(self._chance.uniform(0.5, 2 * LEASE_S), thaw).start()
        return True

    def _restart_server(self) -> bool:
        family = self._server.children(recursive=True)
        self._server.send_signal(self._chance.choice([signal.SIGTERM, signal.SIGINT]))
        self._server.wait(60)
        if left := set(family) & set(self._rig.processes()):
            until(lambda: not left & set(self._rig.processes()), 15)  # Lanes of a supervisor that was just killed.
        self._server, self._address = self._rig.serve()
        return True

    def _lock(self) -> bool:
        with database.for_writing(self._rig.engine).begin():
            time.sleep(self._chance.choice([0.5, 1.5, 3, LEASE_S + 2]))
        return True

    def _fill_disk(self) -> bool:
        """No process can write a byte to any file, the log included."""

        def limit(size: int) -> bool:
            changed = False
            for process in self._rig.processes():
                with suppress(psutil.Error):
                    changed |= process.rlimit(resource.RLIMIT_FSIZE)[0] != size
                    process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
            return changed

        limit(0)
        time.sleep(self._chance.uniform(0.5, 3))
        until(lambda: not limit(resource.RLIM_INFINITY))  # Again, for any that started meanwhile.
        return True

    def _restart_database(self, server: Postgres, mode: str) -> bool:
        server.stop(mode)
        time.sleep(self._chance.uniform(0, 2))
        server.start()
        return True

    def _misbehave(self, mischief: Mischief) -> bool:
        self._scripted.planned.append(mischief)
        with suppress(TimeoutError):
            return until(lambda: not self._scripted.planned, 3)
        self._scripted.planned.clear()
        return False
