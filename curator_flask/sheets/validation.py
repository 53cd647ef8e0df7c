"""What is doubtful about cases that could be read, with what to do about it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

from curator_flask.batches import completeness
from curator_flask.batches.cases import CaseContent
from curator_flask.errors import quoted
from curator_flask.i18n.translate import _, ngettext
from curator_flask.interpreters import prompts
from curator_flask.interpreters.definitions import Definition
from curator_flask.names import fold
from curator_flask.sheets.damage import EXCEL_ERROR, GARBLED_UTF_8

ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d{2}")


def extra_inputs(definition: Definition, cases: Sequence[CaseContent]) -> list[str]:
    return list({name: None for case in cases for name in case.inputs if name not in definition.input_names})


def warnings(
    definition: Definition,
    cases: Sequence[CaseContent],
    sent_extras: Collection[str] = (),
    free_steps: Collection[str] = (),
) -> Iterator[str]:
    if not cases:
        yield _("There are no cases. Add at least one below the header.")
        return
    yield from completeness.missing_references(
        completeness.count_cases([(case, 1) for case in cases], definition), free_steps
    )
    if incomplete := [case.label for case in cases if definition.missing_inputs(case.inputs)]:
        yield ngettext(
            "%(num)s case lacks a required input, and will be recorded as an error: %(labels)s.",
            "%(num)s cases lack a required input, and will be recorded as errors: %(labels)s.",
            len(incomplete),
            labels=quoted(incomplete, 5),
        )
    yield from _about_damage(cases)
    yield from _about_instructions(definition)
    sent = prompts.sent_names(definition, sent_extras)
    extras = extra_inputs(definition, cases)
    if unsent := [name for name in extras if fold(name) not in sent]:
        yield _("Kept as extra inputs, and not sent to any model: %(names)s.", names=quoted(unsent))
    sent_names = [name for name in (*definition.input_names, *extras) if fold(name) in sent]
    yield from _about_leaks(definition, cases, sent_names)
    copies = Counter(tuple(case.inputs.get(name, "") for name in sent_names) for case in cases)
    if repeats := sum(count - 1 for inputs, count in copies.items() if any(inputs)):
        yield ngettext(
            "%(num)s case has the same inputs as an earlier one, and so counts twice. Remove it unless that is meant.",
            "%(num)s cases have the same inputs as earlier ones, and so count twice. Remove them unless that is meant.",
            repeats,
        )


def _about_damage(cases: Sequence[CaseContent]) -> Iterator[str]:
    """Warn of what may be damage but may also be meant. What can only be damage was refused in reading."""

    def labels(is_damaged: Callable[[str], object], with_inputs: bool = False) -> str:
        def values(case: CaseContent) -> list[str]:
            return [*case.references.values(), *(case.inputs.values() if with_inputs else ())]

        return quoted((case.label for case in cases if any(map(is_damaged, values(case)))), 5)

    if found := labels(lambda text: ("Ã" in text or "Â" in text) and GARBLED_UTF_8.search(text), with_inputs=True):
        yield _(
            "Accents look garbled, as in Ã§ for ç, in %(labels)s. The file may mix encodings: save it as CSV UTF-8.",
            labels=found,
        )
    if found := labels(lambda text: EXCEL_ERROR.fullmatch(text) or ROUNDED_NUMBER.fullmatch(text)):
        yield _(
            "A reference is an Excel error or a number that has lost digits in %(labels)s. Correct it.", labels=found
        )


def _about_instructions(definition: Definition) -> Iterator[str]:
    if all(step.placed_only for step in definition.steps):
        placed = prompts.placed_names(definition.steps)
        for name in definition.input_names:
            if fold(name) not in placed:
                yield _('No step receives the input "%(name)s". Place it with {{%(name)s}}.', name=name)


def _about_leaks(definition: Definition, cases: Sequence[CaseContent], sent_names: list[str]) -> Iterator[str]:
    for address in definition.step_names:
        with_reference = [case for case in cases if address in case.references]
        for name in sent_names if with_reference else []:
            if all(
                case.inputs.get(name, "").casefold() == case.references[address].casefold() for case in with_reference
            ):
                yield _(
                    'The input "%(name)s" repeats the reference for "%(step)s", so it hands models the answer.',
                    name=name,
                    step=address,
                )
