"""The supervisor's process. `curator supervisor`, `curator serve` and `curator run` all start this."""

import argparse
import sys

from curator_flask.loading import without_collecting
from runner import titles
from runner.signals import StopRequest


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m runner")
    parser.add_argument("--one-job", action="store_true", help="run only the job whose id comes on standard input")
    parser.add_argument("--parent", type=int, help="end when the parent process, which has this id, is gone")
    arguments = parser.parse_args()
    stop = StopRequest(arguments.parent)
    titles.take(titles.SUPERVISOR)

    # Imported only now, as it takes long enough for a signal to come.
    with without_collecting():
        from curator_flask.core.errors import InputError
        from curator_flask.core.migrating import open_database
        from runner import lane_process, logs
        from runner.supervisor import Supervisor

        lane_process.preload()

    logs.set_up(quiet=arguments.one_job)
    try:
        engine = open_database()
    except InputError as problem:
        print(f"Error: {problem}", file=sys.stderr)
        return 2
    job_id = None
    if arguments.one_job:
        if not (line := sys.stdin.readline()):
            return 0
        job_id = int(line)
    Supervisor(engine, job_id, stop).run()
    return 0


if __name__ == "__main__":
    sys.exit(main())
