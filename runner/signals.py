"""Turns signals into a request to stop, which the supervisor's loop reads when it is ready."""

import os
import signal

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


class StopRequest:
    """A first signal asks to save the calls in flight and end. A second Ctrl-C, or SIGQUIT, gives them up."""

    def __init__(self, parent: int | None) -> None:
        self._parent = parent
        self._received: list[int] = []
        self.wakeup, writer = os.pipe()  # Readable once a signal has come.
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        for number in (*STOP_SIGNALS, signal.SIGQUIT):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup means it.
                signal.signal(number, lambda received, _: self._received.append(received))

    @property
    def is_made(self) -> bool:
        return bool(self._received) or self._parent not in (None, os.getppid())

    @property
    def is_urgent(self) -> bool:
        return signal.SIGQUIT in self._received or self._received.count(signal.SIGINT) > 1
