"""Runs the `curator` command in a fork of a process that has already imported it.

The command is still a real process, with its own environment, files and children. Forking only saves the second
or so that Python needs to load the code, which hundreds of tests would otherwise each pay.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from multiprocessing import forkserver
from pathlib import Path

from curator_flask.cli.main import MODULE_BY_COMMAND, main

# A fork server, because the tests' own process has threads, which a fork must not inherit.
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, *(f"curator_flask.cli.{module}" for module in MODULE_BY_COMMAND.values())])
STREAMS = ("stdin", "stdout", "stderr")


def start_server():
    """Start the fork server.

    Call this before any test sets CURATOR_HOME, or a bench would take the server for its own and kill it.
    """
    forkserver.ensure_running()


def run_curator(arguments, *, cwd, env, stdin, timeout):
    """Run the command to its end, and return what `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in STREAMS]
        files[0].write_text(stdin, encoding="utf-8")
        process = CONTEXT.Process(target=_become_the_command, args=(arguments, cwd, env, files))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        stdout, stderr = (file.read_text(encoding="utf-8") for file in files[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, stdout, stderr)


def _become_the_command(arguments, cwd, env, files):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    for descriptor, (name, file) in enumerate(zip(STREAMS, files, strict=True)):
        mode = "r" if name == "stdin" else "a"
        with file.open(mode) as opened:
            os.dup2(opened.fileno(), descriptor)
        setattr(sys, name, os.fdopen(descriptor, mode, buffering=1, encoding="utf-8", closefd=False))
    main(arguments, prog_name="curator")
