"""The grader `json_schema`, which passes JSON that satisfies the user's schema."""

from collections.abc import Iterator, Mapping
from typing import Any

from curator_flask.messages import coded
from graders import Example, Grade, Grader, GraderError, Option, Probe, Submission
from graders.support import words_around
from graders.support.json import strict_json
from graders.support.json.schemas import Schema
from graders.support.unwrapping import drop_fence

EXAMPLE_OPTIONS = {"schema": {"type": "object", "properties": {"amount": {"type": "number"}}, "required": ["amount"]}}


class JsonSchema(Grader):
    """Checks the shape of an answer, and ignores any reference."""

    name = "json_schema"
    version = "2"
    summary = coded(
        "json_schema_summary",
        "The answer is JSON with the fields and types that a schema describes. It needs no reference.",
    )
    passing = Example("", '{"amount": 12.5}', EXAMPLE_OPTIONS)
    failing = Example("", '{"amount": "12.5"}', EXAMPLE_OPTIONS)
    options = (
        Option(
            "schema",
            dict,
            coded("schema_help", "Describes the fields that the answer must have. It cannot refer to another file."),
            required=True,
            lines=6,
            title=coded("schema_title", "JSON schema"),
        ),
        words_around.ACCEPT_WORDS_AROUND,
    )
    needs_reference = False
    reads_the_case = False

    def __init__(self, chosen: Mapping[str, Any]) -> None:
        super().__init__(chosen)
        try:
            self._schema = Schema(self.settings["schema"])
            self._schema.refuse_if_vacuous()
        except GraderError as problem:
            raise GraderError(str(problem), "schema") from None

    def grade(self, submission: Submission) -> Grade:
        answer = drop_fence(submission.answer)
        grade = self._grade_against_schema(answer)
        if grade.correct:
            return grade
        kind = list if self.settings["schema"].get("type") == "array" else dict
        embedded = words_around.find_surrounded_json(answer, kind)
        if embedded is None:
            return grade
        return words_around.grade_by_json(
            grade, self._grade_against_schema(strict_json.serialise(embedded)), self.settings
        )

    def _grade_against_schema(self, answer: str) -> Grade:
        fault = self._schema.find_fault(answer)
        return Grade(fault is None, fault or coded("schema_satisfied", "The answer fits the schema."))

    def probes(self, reference: str) -> Iterator[Probe]:
        if reference:
            yield Probe(reference, True)
        expects_object = self.settings["schema"].get("type") in (None, "object")
        yield Probe('["wrong"]' if expects_object else "{}", False)
        if self.settings["schema"].get("properties"):
            yield Probe('{"wrong": null}', False)
