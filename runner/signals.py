"""Turns signals into a request to stop, which the supervisor's loop reads when it is ready."""

import os
import signal

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class StopRequest:
    """The supervisor's record of the signals that it has received.

    A first signal asks it to save the calls in flight and end. A second Ctrl-C, or SIGQUIT, gives those calls up.
    """

    def __init__(self, parent_pid: int | None) -> None:
        self._parent_pid = parent_pid
        self._received: list[int] = []
        self.wakeup, writer = os.pipe()  # Readable once a signal has come.
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        for number in (*STOP_SIGNALS, signal.SIGQUIT):
            if number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN:
                continue  # It was started under nohup, to outlive its terminal.
            signal.signal(number, lambda received, _frame: self._received.append(received))

    @property
    def is_made(self) -> bool:
        """Whether a signal has come, or the parent process that the supervisor was to end with is gone."""
        is_orphaned = self._parent_pid is not None and self._parent_pid != os.getppid()
        return bool(self._received) or is_orphaned

    @property
    def is_urgent(self) -> bool:
        return signal.SIGQUIT in self._received or self._received.count(signal.SIGINT) > 1
