"""What is doubtful about cases that could be read, with what to do about it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from difflib import get_close_matches

from curator_flask.core import completeness, prompts
from curator_flask.core.cases import CaseContent
from curator_flask.core.definitions import Definition
from curator_flask.core.errors import quoted
from curator_flask.core.language import _, ngettext
from curator_flask.core.names import fold
from graders import strict_json

# How the commonest accented letters of UTF-8 come out when read as Windows-1252.
GARBLED = re.compile("Ã[§£©¡³ªµº¢´‡ƒ‰]|Â[ºª§°]")
EXCEL_DAMAGE = re.compile(r"#(N/[AD]|REF!|VAL(UE|OR)!|DIV/0!|NAME\?|NOME\?|N[UÚ]M!|NUL[LO]!)|\d[.,]\d+E\+\d{2}")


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
        completeness.count([(case, 1) for case in cases], definition), free_steps
    )
    if incomplete := [case.label for case in cases if definition.missing_inputs(case.inputs)]:
        yield ngettext(
            "%(num)s case lacks a required input, and will be recorded as an error: %(labels)s.",
            "%(num)s cases lack a required input, and will be recorded as errors: %(labels)s.",
            len(incomplete),
            labels=quoted(incomplete, 5),
        )
    yield from _about_damage(definition, cases)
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


def _about_damage(definition: Definition, cases: Sequence[CaseContent]) -> Iterator[str]:
    steps = [fold(address) for address in definition.addresses]

    def labels(is_damaged: Callable[[str], object], with_inputs: bool = False) -> str:
        def values(case: CaseContent) -> list[str]:
            return [*case.references.values(), *(case.inputs.values() if with_inputs else ())]

        return quoted((case.label for case in cases if any(map(is_damaged, values(case)))), 5)

    def has_misspelt_step(reference: str) -> bool:
        fields = strict_json.container(reference) if len(reference) < 1000 else None
        return isinstance(fields, dict) and all(
            fold(key) not in steps and get_close_matches(fold(key), steps, cutoff=0.8) for key in fields or [""]
        )

    if found := labels(lambda text: ("Ã" in text or "Â" in text) and GARBLED.search(text), with_inputs=True):
        yield _(
            "Accents look garbled, as in Ã§ for ç, in %(labels)s. The file may mix encodings: save it as CSV UTF-8.",
            labels=found,
        )
    if found := labels(EXCEL_DAMAGE.fullmatch):
        yield _(
            "A reference is an Excel error or a number that has lost digits in %(labels)s. Correct it.", labels=found
        )
    if found := labels(has_misspelt_step):
        yield _("A reference is a JSON object whose keys look like misspelt step names in %(labels)s.", labels=found)


def _about_instructions(definition: Definition) -> Iterator[str]:
    if all(step.placed_only for step in definition.steps):
        placed = prompts.placed_names(definition.steps)
        for name in definition.input_names:
            if fold(name) not in placed:
                yield _('No step receives the input "%(name)s". Place it with {{%(name)s}}.', name=name)


def _about_leaks(definition: Definition, cases: Sequence[CaseContent], sent_names: list[str]) -> Iterator[str]:
    for address in definition.addresses:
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
