import pytest

from curator_flask.scoring.ranking import Doubt, Score, best, doubt, rank
from curator_flask.scoring.states import job_state


def score(correct, graded=100, state="completed", cost=5, duration=5.0):
    return Score(state=state, correct=correct, graded=graded, gradable=100, cost_nano=cost, duration_s=duration)


def test_order_is_standing_then_accuracy_then_cost_then_duration():
    wanted = [
        score(90, graded=90),
        score(80, cost=0),
        score(80, duration=1.0),
        score(80),
        score(80, cost=None, duration=0.1),
        score(0),
        score(89, graded=89),
        score(99, state="interrupted"),
        score(0, graded=5, state="running"),
        score(0, graded=0, state="queued", cost=0),
        score(100, state="failed"),
    ]
    assert rank(reversed(wanted)) == wanted


@pytest.mark.parametrize("first", [score(0), score(0, graded=0), score(50, state="failed")])
def test_first_is_not_best_when_it_failed_or_got_nothing_right(first):
    assert best([first]) is None


@pytest.mark.parametrize(
    ("ranked", "state", "wanted"),
    [
        ([score(90), score(80)], "completed", None),
        ([score(90), score(80)], "paused", Doubt.UNSETTLED),
        ([score(90), score(80)], "awaiting_review", Doubt.UNSETTLED),
        ([score(50, graded=50)], "completed", Doubt.PARTIAL),
        ([score(90), score(85, graded=95)], "completed", None),
        ([score(90), score(85, graded=95, cost=4)], "completed", Doubt.CATCHABLE),
        ([score(92, graded=92), score(93)], "completed", Doubt.CATCHABLE),
        ([score(90), score(5, graded=5, state="interrupted")], "interrupted", None),
    ],
)
def test_first_place_is_provisional_only_when_it_could_change(ranked, state, wanted):
    assert doubt(ranked, state) == wanted


@pytest.mark.parametrize(
    ("lanes", "review_open", "wanted"),
    [
        ("paused queued", False, "running"),
        ("paused failed", True, "paused"),
        ("failed failed", True, "failed"),
        ("interrupted completed", True, "awaiting_review"),
        ("interrupted completed", False, "interrupted"),
        ("failed completed", False, "completed"),
    ],
)
def test_job_takes_the_first_state_that_applies(lanes, review_open, wanted):
    assert job_state(lanes.split(), review_open) == wanted
