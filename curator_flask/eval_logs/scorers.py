"""Chooses the one scorer whose verdicts are taken for all the runs of a task."""

from collections.abc import Iterable, Sequence

from curator_flask.errors import quote_names
from curator_flask.eval_logs.drafts import Draft
from curator_flask.messages import coded, join_sentences

WRONG_OR_RIGHT = (0, 1)
WRONG_HALF_OR_RIGHT = (0, 0.5, 1)


class UnusableTaskError(Exception):
    """A task has no verdicts to take. The message is coded, since it may be stored as a caution."""


def choose_scorer(drafts: Sequence[Draft], wanted: str | None) -> str:
    """Return the name of the scorer for the drafts of one task: the one `wanted`, or else the tool's default."""
    for draft in drafts:
        if not draft.scorers:
            raise UnusableTaskError(coded("log_not_scored", "%(file)s has no scores.", file=draft.file_name))
    shared_names = [name for name in list_scorers(drafts) if all(name in draft.scorers for draft in drafts)]
    candidates = [name for name in _find_candidates(drafts, wanted) if name in shared_names]
    usable_candidates = [name for name in candidates if not _find_objection(drafts, name)]
    if usable_candidates:
        without_partial_credit = [name for name in usable_candidates if _is_all_or_nothing(drafts, name)]
        return (without_partial_credit or usable_candidates)[0]

    if candidates:
        cause = _find_objection(drafts, candidates[0])
    elif wanted:
        cause = coded("log_scorer_missing", 'Not all its logs have the scorer "%(scorer)s".', scorer=wanted)
    else:
        cause = coded("log_scorers_differ", "Its logs do not have the same main scorer.")
    usable_names = [name for name in shared_names if not _find_objection(drafts, name)]
    advice = coded("log_other_scorers", "You can name another scorer: %(names)s.", names=quote_names(usable_names))
    raise UnusableTaskError(join_sentences([cause, advice if usable_names else ""]))


def list_scorers(drafts: Iterable[Draft]) -> list[str]:
    """Return the name of every scorer that any of the drafts has."""
    return list(dict.fromkeys(name for draft in drafts for name in draft.scorers))


def has_scorer(drafts: Sequence[Draft], wanted: str) -> bool:
    return bool(_find_candidates(drafts, wanted))


def _find_candidates(drafts: Sequence[Draft], wanted: str | None) -> list[str]:
    """Return the scorers that `wanted` can mean, or the defaults. An exact name is never taken for an alias."""
    if wanted and wanted in list_scorers(drafts):
        return [wanted]
    names = []
    for draft in drafts:
        for name, scorer in draft.scorers.items():
            is_candidate = wanted in scorer.aliases if wanted else scorer.is_default
            if is_candidate:
                names.append(name)
    return list(dict.fromkeys(names))


def _find_objection(drafts: Sequence[Draft], name: str) -> str:
    """Say why a scorer's scores cannot be taken as verdicts, or return "" if they can."""
    values = _list_values(drafts, name)
    if not values:
        return coded("log_scorer_unused", 'The scorer "%(scorer)s" gave no answer a score.', scorer=name)
    if any(draft.scorers[name].is_lower_better for draft in drafts):
        return coded(
            "log_lower_is_better",
            'For "%(scorer)s" a lower score is better, so it does not say which answers are right.',
            scorer=name,
        )
    # Partial credit is the exception among verdicts. Where it is the rule, the score is a measure such as similarity.
    are_fractions = all(value is not None and 0 <= value <= 1 for value in values)
    verdict_count = sum(value in WRONG_HALF_OR_RIGHT for value in values)
    if not are_fractions or verdict_count <= len(values) / 2:
        return coded(
            "log_scores_not_verdicts",
            'The scores of "%(scorer)s" do not say whether each answer is right or wrong.',
            scorer=name,
        )
    return ""


def _is_all_or_nothing(drafts: Sequence[Draft], name: str) -> bool:
    return all(value in WRONG_OR_RIGHT for value in _list_values(drafts, name))


def _list_values(drafts: Sequence[Draft], name: str) -> list[float | None]:
    return [score.value for draft in drafts for score in draft.scorers[name].scores.values()]
