"""The default grader: forgives form (case, spacing, wrappers, field order), never content."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from graders import Check, Example, Flag, Grade, Grader, GraderError, Option, Probe, Submission, strict_json, text
from graders.contract import NONSENSE
from graders.json_comparison import JsonComparison, altered
from graders.json_paths import JsonPath, leaves, parse_path, spell_path, value_at
from graders.phrases import phrase
from graders.strict_json import Container, Json
from graders.unwrapping import drop_fence, unwrap

Form = Callable[[str], str]

# Punctuation may stand for nothing (S.A. and SA) or for a space (TRT-2 and TRT 2).
NEAR_MISS_FORMS: tuple[Form, ...] = (
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), ""),
    lambda value: text.without_punctuation(text.without_accents(text.normalise(value)), " "),
)
IGNORE_ACCENTS = Option(
    "ignore_accents", bool, phrase("Treat á as a, ç as c, ª as a and º as o."), False, title=phrase("Ignore accents")
)


class Tolerant(Grader):
    name = "tolerant"
    version = "1"
    summary = phrase("It forgives letter case, spacing and JSON wrapping, never content.")
    reference_is_an_answer, reads_the_case = True, False
    passing = Example("Vara do Trabalho", '```json\n{"authority": "VARA  DO TRABALHO"}\n```')
    failing = Example("deferido", "indeferido")
    options = (
        IGNORE_ACCENTS,
        Option(
            "ignore_punctuation",
            bool,
            phrase("Ignore punctuation at the start and the end."),
            default=False,
            title=phrase("Ignore punctuation"),
        ),
        Option(
            "field",
            str,
            phrase("Compare only this path of a JSON answer, such as parties[0].name."),
            title=phrase("Field"),
        ),
        Option(
            "any_order",
            bool,
            phrase("Accept a JSON list's items in any order."),
            default=False,
            title=phrase("Any order"),
        ),
        Option(
            "allow_extra_fields",
            bool,
            phrase("Accept JSON fields that the reference lacks."),
            default=False,
            title=phrase("Allow extra fields"),
        ),
    )

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        try:
            self.field: JsonPath = parse_path(self.settings["field"]) if self.settings["field"] else ()
        except ValueError:
            message = phrase(
                'The option "field" must be a path such as parties[0].name, not "%(name)s".',
                name=self.settings["field"],
            )
            raise GraderError(message, "field") from None

    def grade(self, submission: Submission) -> Grade:
        reference, answer = unwrap(submission.reference), drop_fence(submission.answer)
        if not reference:
            return Grade(None, phrase("The reference is blank once its reasoning block or code fence is taken off."))
        wanted, found = strict_json.container(reference), strict_json.container(answer)

        def compare(form: Form) -> Grade:
            if self.field:
                return self._compare_field(reference, wanted, found, form)
            if found is None:
                return _compare_texts(reference, wanted, answer, form)
            if wanted is None:
                return _find_value(reference, found, (), form)
            return self._compare_json(wanted, found, (), form)

        grade = compare(self._form)
        if not grade.correct and any(compare(form).correct for form in NEAR_MISS_FORMS):
            reason = phrase("Near miss: the answer differs only in accents, punctuation or emphasis.")
            return replace(grade, reason=reason, flag=Flag.NEAR_MISS)
        return grade

    def probes(self, reference: str) -> Iterator[Probe]:
        wanted = strict_json.container(unwrap(reference))
        if self.field:
            whole: Json = unwrap(reference) if wanted is None else wanted
            with suppress(LookupError):
                whole = value_at(whole, self.field)
            for part in reversed(self.field):
                whole = {part: whole} if isinstance(part, str) else [*[None] * min(part, 1000), whole]
            yield Probe(strict_json.spell(whole), True)
        else:
            yield Probe(reference, True)
        yield Probe(NONSENSE, False)
        if isinstance(wanted, dict) and not self.field:
            yield from (
                Probe(strict_json.spell(wanted | {key: altered(wanted[key])}), False, breaks=key) for key in wanted
            )

    def reference_from(self, submission: Submission) -> str | None:
        """A text reference stays text, where the answer has only one value to give."""
        answer = drop_fence(submission.answer)
        found = strict_json.container(answer)
        if found is None or strict_json.container(unwrap(submission.reference)) is not None:
            return strict_json.quoted_string(answer) or answer
        with suppress(LookupError):
            values = [value for _path, value, _among in islice(leaves(value_at(found, self.field)), 2)]
            return strict_json.as_text(values[0]) if len(values) == 1 else answer
        return None

    def _form(self, value: str) -> str:
        value = text.normalise(value)
        if self.settings["ignore_accents"]:
            value = text.without_accents(value)
        return text.without_edge_punctuation(value) if self.settings["ignore_punctuation"] else value

    def _compare_field(
        self, reference: str, wanted: "Container | None", found: "Container | None", form: Form
    ) -> Grade:
        path = spell_path(self.field)
        if found is None:
            return Grade(False, phrase("The answer is not JSON, so it has no %(path)s.", path=path))
        try:
            found_value = value_at(found, self.field)
        except LookupError:
            return Grade(False, phrase("%(path)s is missing.", path=path))
        if wanted is None:
            if any(isinstance(part, str) for inner, _, _ in leaves(found_value) for part in inner):
                return Grade(False, phrase("%(path)s holds an object, and the reference is text.", path=path))
            return _find_value(reference, found_value, self.field, form)
        wanted_value: Json = wanted
        with suppress(LookupError):  # A JSON reference is either a whole answer or that field's value alone.
            wanted_value = value_at(wanted, self.field)
        return self._compare_json(wanted_value, found_value, self.field, form)

    def _compare_json(self, wanted: Json, found: Json, path: JsonPath, form: Form) -> Grade:
        comparison = JsonComparison(form, self.settings["any_order"], self.settings["allow_extra_fields"])
        difference = comparison.difference(wanted, found, path)
        fields = wanted if isinstance(wanted, dict) and not path else {}
        checks = tuple(
            Check(key, isinstance(found, dict) and key in found and comparison.difference(value, found[key]) is None)
            for key, value in fields.items()
        )
        agreement = _equals(path) if path else phrase("The JSON equals the reference.")
        return Grade(difference is None, difference or agreement, checks=checks)


def _equals(path: JsonPath) -> str:
    return phrase("%(path)s equals the reference.", path=spell_path(path))


def _compare_texts(reference: str, wanted: "Container | None", answer: str, form: Form) -> Grade:
    if wanted is not None:
        # Broken JSON must not pass for the reference by having its brackets ignored as punctuation.
        same = text.normalise(reference) == text.normalise(answer)
        checks = tuple(Check(key, same) for key in wanted) if isinstance(wanted, dict) else ()
        reason = (
            phrase("The text equals the reference.")
            if same
            else phrase("The reference is JSON, and the answer is not.")
        )
        return Grade(same, reason, checks=checks)
    if form(reference) == form(answer):
        return Grade(True, phrase("The text equals the reference."))
    quoted = strict_json.quoted_string(answer)
    if quoted is not None and form(quoted) == form(reference):
        return Grade(True, phrase("The quoted text equals the reference."))
    return Grade(False, phrase("The text differs from the reference.") if answer else phrase("The answer is empty."))


def _find_value(reference: str, found: Json, root: JsonPath, form: Form) -> Grade:
    wanted = form(reference)
    doubtful: JsonPath | None = None
    for path, value, among_several in leaves(found, root):
        if form(strict_json.as_text(value)) == wanted:
            if not among_several:
                return Grade(True, _equals(path))
            doubtful = doubtful or path
    if doubtful:
        reason = phrase(
            "%(path)s equals the reference, but is one of several values in a list.", path=spell_path(doubtful)
        )
        return Grade(True, reason, Flag.AMONG_SEVERAL)
    if root:
        return Grade(False, phrase("%(path)s differs from the reference.", path=spell_path(root)))
    return Grade(False, phrase("No value in the JSON equals the reference."))
