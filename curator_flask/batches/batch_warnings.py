"""Words the warnings about a batch: what its cases lack, and what a batch of its size can show."""

from collections.abc import Iterator
from typing import NamedTuple

from curator_flask.batches import batches, completeness
from curator_flask.batches.case_search import DUPLICATES, INCOMPLETE
from curator_flask.batches.completeness import warn_of_missing_references
from curator_flask.db.tables import Batch
from curator_flask.errors import InputError
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.scoring import power


class Gap(NamedTuple):
    """A warning that some of a batch's cases lack something."""

    text: str
    only: str | None = None  # The filter that lists those cases: see `case_search.Search`.


def find_gaps(batch: Batch, definition: Definition) -> Iterator[Gap]:
    """Yield a warning for each thing that the cases lack for this interpreter, and one if some are copies."""
    tally = batch.tally
    if not tally.cases:
        return
    try:
        prompts.check_placeholders(definition, tally.extras)
    except InputError as problem:
        yield Gap(str(problem))
    for variable in definition.inputs:
        if not variable.required:
            continue
        if missing := tally.cases - tally.inputs[variable.name]:
            text = ngettext(
                '%(num)s case lacks the required input "%(name)s", and will be recorded as an error.',
                '%(num)s cases lack the required input "%(name)s", and will be recorded as errors.',
                missing,
                name=variable.name,
            )
            yield Gap(text, INCOMPLETE)
    for text in warn_of_missing_references(tally, steps_needing_no_reference(batch, definition)):
        yield Gap(text, INCOMPLETE)
    if tally.duplicates:
        text = ngettext(
            "%(num)s case of the batch has the same inputs as another. A copy counts in accuracy, but does not make "
            "the result more certain.",
            "%(num)s cases of the batch have the same inputs as others. A copy counts in accuracy, but does not make "
            "the result more certain.",
            tally.duplicates,
        )
        yield Gap(text, DUPLICATES)


def steps_needing_no_reference(batch: Batch, definition: Definition) -> list[str]:
    """Return the names of the steps that this batch can grade without a reference."""
    return completeness.steps_needing_no_reference(
        definition, batch.grading_mode, [batches.get_grader(batch, step.key) for step in definition.steps]
    )


def describe_size(cases: int) -> str:
    """Say what a batch of this many different cases is good for."""
    if cases < 10:
        return _("With fewer than 10 cases, a job shows that the steps work, but not which model is better.")
    if cases < 20:
        return _("This batch is still small. You need 20 to 50 cases to see large differences between models.")
    if cases < 100:
        return _(
            "A batch of this size shows large differences between models. To see smaller ones, use 100 cases or more."
        )
    return _("With 100 cases or more, a batch shows smaller differences between models too.")


def describe_detectable_gap(cases: int, models: int, results_per_case: int) -> str:
    """Say how small a difference in accuracy a job of this size can show."""
    points = power.smallest_gap(cases, models, results_per_case)
    if points is None:
        return _("Only that the steps work. So few cases cannot show that one model is better.")
    high = 90 if points <= 90 else 100
    return _(
        "A difference in accuracy of about %(points)s points or more, such as %(high)s%% against %(low)s%%. A smaller "
        "one may show too, but can be missed.",
        points=points,
        high=high,
        low=high - points,
    )
