import threading

import pytest

from runner.lane.workers import Bell, Workers


def finished(bell, errand):
    bell.wait_for(lambda: errand.is_done, 60)
    assert errand.is_done
    return errand


def test_errand_does_not_wait_behind_one_that_hangs():
    bell, release = Bell(), threading.Event()
    workers = Workers(bell)
    finished(bell, workers.start(int))
    hung = workers.start(release.wait)
    assert (finished(bell, workers.start(lambda: 7)).result(), hung.is_done) == (7, False)
    release.set()


def test_errands_one_after_another_share_a_thread():
    workers = Workers(bell := Bell())
    assert len({finished(bell, workers.start(threading.get_ident)).result() for _ in range(50)}) == 1


def test_crash_of_an_errand_is_raised_where_its_result_is_read():
    workers = Workers(bell := Bell())
    with pytest.raises(ZeroDivisionError):
        finished(bell, workers.start(lambda: 1 / 0)).result()


def test_ring_without_news_does_not_end_a_wait():
    bell, news = Bell(), threading.Event()

    def look():
        if not looks:
            bell.ring()
        elif len(looks) == 1:
            news.set()
            bell.ring()
        looks.append(len(looks) > 1 and news.is_set())
        return looks[-1]

    looks = []
    bell.wait_for(look, 60)
    assert looks == [False, False, True]
