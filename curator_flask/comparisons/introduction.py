"""Writes the sentences that open a comparison: which job repeats which, and what a change can be put down to."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from curator_flask.comparisons import change_text
from curator_flask.comparisons.compare import Conclusion, LanePair
from curator_flask.comparisons.differences import DifferenceKind, JobDifference, find_causes
from curator_flask.db.tables import Job
from curator_flask.db.tables.grading_modes import GradingMode
from curator_flask.i18n.translate import _
from curator_flask.jobs import reruns
from curator_flask.names import join_names
from curator_flask.reports import field_text
from curator_flask.results import field_results


def write(
    session: Session, earlier: Job, later: Job, pairs: Sequence[LanePair], differences: Sequence[JobDifference]
) -> str:
    """Return the opening paragraph. It points out a clear change that nothing on record explains."""
    sentences = []
    if reruns.find_repeated(session, later) is earlier:
        sentences.append(_("Job %(later)s repeats job %(earlier)s.", later=later.id, earlier=earlier.id))
    sentences.append(summarise_differences(differences))
    drifted = [pair for pair in pairs if pair.is_clear and not _has_recorded_cause(session, earlier, later, pair)]
    if drifted:
        sentences += _describe_drift(later, drifted, differences)
    elif not differences and any(pair.changes for pair in pairs) and all(map(_may_be_chance, pairs)):
        sentences.append(_("The changes below may be chance: a model does not always give the same answer."))
    if earlier.rule != later.rule:
        sentences.append(_("The two jobs have different decision rules, so they may recommend different models."))
    sentences += field_text.describe_references(field_results.load(session, later))
    return " ".join(sentences)


def _may_be_chance(pair: LanePair) -> bool:
    return pair.conclusion == Conclusion.UNCLEAR and not pair.missing


def _has_recorded_cause(session: Session, earlier: Job, later: Job, pair: LanePair) -> bool:
    """Say whether something differed that could have moved this pair's result. Another model's settings could not."""
    return bool(find_causes(session, earlier, later, [(pair.earlier, pair.later)]))


def _describe_drift(later: Job, drifted: Sequence[LanePair], differences: Sequence[JobDifference]) -> list[str]:
    """Say that these pairs moved with no cause on record, so that the model itself has probably changed."""
    names = join_names([change_text.pair_name(pair) for pair in drifted])
    if differences:
        finding = _("That does not explain the result of %(names)s, which moved by more than chance.", names=names)
    else:
        finding = _("Yet the result of %(names)s moved by more than chance.", names=names)
    if later.grading_mode == GradingMode.MANUAL or later.judges:
        return [finding, _("The model itself has probably changed, or else the way its answers were judged.")]
    return [finding, _("The model itself has probably changed.")]


def summarise_differences(differences: Sequence[JobDifference]) -> str:
    """Say which kinds of thing differed between two jobs. None of the differences is quoted."""
    kind_names = {
        DifferenceKind.CASES: _("the cases"),
        DifferenceKind.INSTRUCTIONS: _("the instructions"),
        DifferenceKind.PARAMETERS: _("the parameters"),
        DifferenceKind.GRADERS: _("the grading"),
        DifferenceKind.MODEL: _("the model"),
        DifferenceKind.SERVED: _("the model version that the provider used"),
    }
    kinds = [kind_names[kind] for kind in dict.fromkeys(difference.kind for difference in differences)]
    if not kinds:
        return _("We found no difference in how the two jobs were run and graded.")
    if len(kinds) == 1:
        return _("Only %(what)s changed.", what=kinds[0])
    return _(
        "Several things changed at once: %(what)s. We cannot tell which of them affected the result.",
        what=join_names(kinds),
    )
