"""How long a grader may take over one answer, and the grade that the answer gets when it takes longer."""

from curator_flask.config import settings
from curator_flask.grading import step_grader
from curator_flask.grading.step_grader import AutomaticGrade, StepGrader
from curator_flask.messages import coded, figure
from curator_flask.system.timeouts import run_with_timeout
from graders import Submission

# A plugin's process is ended at the limit itself. Waiting a little longer lets that be reported with the gates found.
GRACE_S = 3


def grading_timeout_s() -> float:
    return settings().max_grading_s + GRACE_S


def grade_with_timeout(grader: StepGrader, submission: Submission, timeout_s: float) -> AutomaticGrade:
    """Grade one answer outside a lane. A lane keeps the time itself, as it must not wait."""
    try:
        return run_with_timeout(lambda: step_grader.grade(grader, submission), timeout_s)
    except TimeoutError:
        return timed_out_grade(timeout_s)


def timed_out_grade(seconds: float) -> AutomaticGrade:
    cause = coded("grader_timed_out", "It took more than %(count)s seconds.", count=figure(seconds))
    return step_grader.grader_failed(cause)
