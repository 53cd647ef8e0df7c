import threading

from curator_flask.system.timeouts import run_each_with_timeout


def test_work_that_hangs_or_raises_costs_only_its_own_result():
    release = threading.Event()
    futures = list(run_each_with_timeout([lambda: 1, release.wait, lambda: 1 / 0, lambda: 4], 1))
    release.set()
    outcomes = [type(future.exception()) if future.exception() else future.result() for future in futures]
    assert outcomes == [1, TimeoutError, ZeroDivisionError, 4]
