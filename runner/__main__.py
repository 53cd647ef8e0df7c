"""The supervisor's process. `curator supervisor`, `curator serve` and `curator run` all start this."""

import argparse
import sys

from curator_flask.loading import without_collecting
from runner import logs, processes
from runner.signals import StopRequest


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m runner")
    parser.add_argument("--job", type=int, help="run this job alone, and log only trouble")
    parser.add_argument("--parent", type=int, help="end when the parent process, which has this id, is gone")
    arguments = parser.parse_args()
    logs.set_up(quiet=arguments.job is not None)
    processes.start_fork_server()
    stop = StopRequest(arguments.parent)

    # Imported only now, so that this process and the fork server load their libraries side by side.
    with without_collecting():
        from curator_flask.core.errors import InputError
        from curator_flask.core.migrating import open_database
        from runner.supervisor import Supervisor

    try:
        engine = open_database()
    except InputError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 2
    Supervisor(engine, arguments.job, stop).run()
    return 0


if __name__ == "__main__":
    sys.exit(main())
