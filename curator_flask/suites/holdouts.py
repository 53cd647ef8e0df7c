"""Decides which of a suite's cases are in the holdout, given its file, its draw and the holdout that is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from curator_flask.batches import case_matching, holdout
from curator_flask.batches.cases import HOLDOUT, CaseContent, has_holdout_tag, with_labels, without_holdout
from curator_flask.batches.holdout import Candidate
from curator_flask.batches.holdout_members import HoldoutMembers, with_holdout_tag
from curator_flask.batches.revisions import StoredCase
from curator_flask.errors import InputError, quote_names
from curator_flask.interpreters import prompts
from curator_flask.suites.loading import Suite
from curator_flask.suites.schema import SuiteFile


class WouldReleaseError(InputError):
    """Storing a suite would take cases out of the holdout. Raising it rolls the transaction back."""

    def __init__(self, release: str) -> None:
        super().__init__(
            f"Nothing was changed or run. This suite would {release}. A case that has been run outside the holdout "
            'is no longer a fair test. To keep the holdout, restore the suite\'s "holdout_share" and "holdout_seed", '
            'and the "holdout" tags in its case file. To release those cases, add --overwrite.'
        )


@dataclass(frozen=True)
class SuiteHoldout:
    """A suite's last draw, and the cases that it put in the holdout by that draw or by a tag in its file."""

    share: float = 0
    seed: int | None = None
    drawn_ids: list[int] = field(default_factory=list)
    tagged_ids: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class HoldoutPlan:
    """The cases to store, and the indexes of those that the suite itself holds out. People put any others there."""

    cases: list[StoredCase]
    drawn: list[int]
    tagged: list[int]


def plan_holdout(
    file: SuiteFile, cases: Sequence[StoredCase], stored: HoldoutMembers, last_draw: SuiteHoldout, run_ids: set[int]
) -> HoldoutPlan:
    """Keep the stored holdout, and draw more where it falls short of the suite's share.

    A suite with a share of zero that does not run the holdout has only its file's tags. Another seed or a smaller share
    undoes the suite's own last draw. `run_ids` are the cases that jobs have run outside the holdout.
    """
    if file.holdout_share == 0 and not file.holdout:
        tagged = [index for index, case in enumerate(cases) if has_holdout_tag(case.tags)]
        return HoldoutPlan(list(cases), drawn=[], tagged=tagged)
    has_new_seed = file.holdout_seed != last_draw.seed
    share = file.holdout_share or 0
    # The file's tags are read afresh each time.
    released_ids = set(last_draw.tagged_ids)
    if share > 0 and (has_new_seed or share < last_draw.share):
        released_ids.update(last_draw.drawn_ids)
    kept = stored.with_held_ids(stored.held_ids - released_ids)
    # A first draw is a fair sample of the whole batch. A later one prefers the cases that have come since.
    is_first_draw = has_new_seed and not kept.held_ids
    last_drawn_ids = set(last_draw.drawn_ids)

    candidates = []
    drawn = []
    tagged = []
    for index, (case, old) in enumerate(zip(cases, case_matching.match(stored.known, cases), strict=True)):
        has_left = old is not None and old.left_holdout and old.id not in stored.held_ids
        is_tagged = has_holdout_tag(case.tags) and not (has_left and file.holdout_share)
        is_kept = kept.keeps(case, old)
        is_held_by_people = old is not None and old.id in kept.held_ids and old.id not in last_drawn_ids
        if is_tagged:
            tagged.append(index)
        elif is_kept and not is_held_by_people:
            drawn.append(index)
        candidates.append(
            Candidate(
                name=kept.name_for_draw(case),
                copy_key=kept.compute_copy_key(case),
                is_held=is_tagged or is_kept,
                has_left=has_left,
                was_run=old is not None and old.id in run_ids and not is_first_draw,
            )
        )
    if file.holdout_share:
        # A case that was moved out is not made up for, as the others have been tuned on too.
        moved_out_count = sum(case.has_left for case in candidates)
        target_size = holdout.compute_size(file.holdout_share, len(cases)) - moved_out_count
        drawn += holdout.draw(candidates, target_size, file.holdout_seed)
    held_indexes = {*drawn, *(index for index, case in enumerate(candidates) if case.is_held)}
    planned_cases = [_set_holdout_tag(case, index in held_indexes) for index, case in enumerate(cases)]
    return HoldoutPlan(planned_cases, drawn=drawn, tagged=tagged)


def describe_release(planned: HoldoutPlan, stored: HoldoutMembers) -> str | None:
    """Say which of the plan's cases would leave the stored holdout. Return None if none would."""
    if not stored.held_ids:
        return None
    pairs = zip(planned.cases, case_matching.match(stored.known, planned.cases), strict=True)
    labels = [case.label for case, old in pairs if stored.keeps(case, old) and not has_holdout_tag(case.tags)]
    if not labels:
        return None
    count = "1 case" if len(labels) == 1 else f"{len(labels):,} cases"
    return f"take {count} out of the holdout: {quote_names(labels)}"


def preview(suite: Suite, cases: Sequence[CaseContent]) -> list[CaseContent]:
    """Return the cases with the holdout that the suite would draw in a new batch."""
    # The keys of a new interpreter's inputs are their names. Those of its steps make no difference to a draw.
    inputs = tuple(replace(variable, key=variable.name) for variable in suite.definition().inputs)
    definition = replace(suite.definition(), inputs=inputs)
    sent_names = prompts.sent_extra_names(definition, suite.file.send_columns)
    no_cases = HoldoutMembers(known=[], copy_keys={}, sent_names=sent_names)
    stored = [StoredCase.from_content(case, definition) for case in with_labels(cases)]
    drawn = set(plan_holdout(suite.file, stored, no_cases, SuiteHoldout(), run_ids=set()).drawn)
    return [replace(case, tags=(*case.tags, HOLDOUT)) if index in drawn else case for index, case in enumerate(cases)]


def _set_holdout_tag(case: StoredCase, is_held: bool) -> StoredCase:
    if is_held:
        return with_holdout_tag(case)
    return replace(case, tags=without_holdout(case.tags)) if has_holdout_tag(case.tags) else case
