"""Notices when this process stood still, as after Ctrl-Z or on a paused machine. That time is not the model's."""

import threading
import time

TICK_S = 0.5
SHORTEST_FREEZE_S = 2.5


class Clock:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._seen_at = time.monotonic()
        self._frozen_s = 0.0
        threading.Thread(target=self._keep_looking, daemon=True).start()

    def now(self) -> float:
        """Like `time.monotonic`, but it leaves out the freezes."""
        with self._lock:
            moment = time.monotonic()
            if (gap := moment - self._seen_at) > SHORTEST_FREEZE_S:
                self._frozen_s += gap
            self._seen_at = moment
            return moment - self._frozen_s

    @property
    def frozen_s(self) -> float:
        self.now()
        return self._frozen_s

    def _keep_looking(self) -> None:
        while True:
            time.sleep(TICK_S)
            self.now()
