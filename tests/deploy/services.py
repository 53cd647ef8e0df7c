"""Starts the units of deploy/systemd by their own ExecStart lines, with only their paths moved."""

import shlex
import subprocess
import sys

import psutil

from curator_flask.config import PACKAGE
from tests.support.bench import wait_until
from tests.support.programs import program

DEPLOY = PACKAGE.parent / "deploy"


def assignments(*paths):
    lines = [line for path in paths for line in path.read_text().splitlines()]
    return dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))


def unit(name):
    return assignments(DEPLOY / "systemd" / name, DEPLOY / "systemd/curator-.service.d/shared.conf")


class Services:
    def __init__(self, bench):
        self._bench, self.socket = bench, bench.folder / "web.sock"
        self._places = {
            "/opt/curator": sys.prefix,
            "/var/lib/curator": bench.home,
            unit("curator-web.socket")["ListenStream"]: self.socket,
        }

    def moved(self, text):
        for theirs, ours in self._places.items():
            text = text.replace(theirs, str(ours))
        return text

    def start_web(self):
        """It is handed its socket as systemd hands it, and starts on the first connection."""
        activate = program("The units' tests", "systemd-socket-activate")
        passed = [f"--setenv={name}" for name in self._environment()]
        process = self._start("curator-web.service", activate, f"--listen={self.socket}", *passed)
        wait_until(self.socket.exists)
        return process

    def start_supervisor(self):
        process = self._start("curator-supervisor.service")
        wait_until(lambda: "Supervisor ready" in self._bench.log.read_text())
        return process

    def _environment(self):
        return self._bench.env | {
            name: self.moved(value) for name, value in assignments(DEPLOY / "curator.env").items()
        }

    def _start(self, name, *launcher):
        command = [*launcher, *map(self.moved, shlex.split(unit(name)["ExecStart"]))]
        with self._bench.log.open("a") as log:
            options = {"cwd": "/", "env": self._environment(), "stdout": log, "stderr": log, "start_new_session": True}
            return psutil.Popen(command, stdin=subprocess.DEVNULL, **options)
