"""The supervisor's process. `curator supervisor`, `curator serve` and `curator run` all start this."""

import argparse
import sys

from runner import titles
from runner.signals import StopRequest


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m runner")
    parser.add_argument("--job", type=int, help="run only this job, and end with it")
    parser.add_argument("--parent", type=int, help="end when the parent process, which has this id, is gone")
    arguments = parser.parse_args()
    stop = StopRequest(arguments.parent)
    titles.set_title(titles.SUPERVISOR)

    # Imported only once signals are handled, or a Ctrl-C in the first second would print a traceback.
    from runner import supervisor

    return supervisor.main(arguments.job, stop)


if __name__ == "__main__":
    sys.exit(main())
