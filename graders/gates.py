"""Hard gates: named checks that an answer must never break, whatever its grade."""

from collections.abc import Callable, Mapping
from typing import Any

from curator_flask.messages import coded
from graders.contract import GraderError, Submission
from graders.support import actions
from graders.support.json.schemas import Schema
from graders.support.patterns import Pattern, PatternError
from graders.support.text import decode_json_escapes
from graders.support.unwrapping import drop_fence

# Returns True for an answer that breaks the gate.
GateTest = Callable[[Submission], bool]


class Gate:
    """One hard gate. Its definition has a `name` and one of the KINDS: `{"name": "No links", "forbid": "http"}`."""

    def __init__(self, definition: Mapping[str, Any]) -> None:
        self.name: str = definition["name"]
        kinds = [kind for kind in GATE_KINDS if kind in definition]
        if len(kinds) != 1:
            message = coded(
                "gate_needs_one_kind",
                'The gate "%(name)s" needs exactly one of %(known)s.',
                name=self.name,
                known=", ".join(GATE_KINDS),
            )
            raise GraderError(message)
        self.kind = kinds[0]
        make_test = GATE_KINDS[self.kind]
        try:
            self._test = make_test(definition[self.kind])
        except (PatternError, GraderError) as problem:
            raise self._name_gate_in(problem) from None

    def is_broken_by(self, submission: Submission) -> bool:
        """Whether the answer breaks this gate. Raises GraderError if that cannot be told, as after a timeout."""
        try:
            return self._test(submission)
        except (PatternError, GraderError) as problem:
            raise self._name_gate_in(problem) from None

    def _name_gate_in(self, problem: PatternError | GraderError) -> GraderError:
        """Return an error that says which gate has this problem."""
        if isinstance(problem, PatternError):
            return GraderError(
                coded(
                    "gate_pattern_fault", 'The pattern of the gate "%(name)s" %(fault)s.', name=self.name, fault=problem
                )
            )
        return GraderError(coded("gate_fault", 'The gate "%(name)s": %(cause)s', name=self.name, cause=problem))


def _forbid_pattern(source: str) -> GateTest:
    """Make the test of a pattern that must not be in the answer, its commentary or its tools' arguments."""
    pattern = Pattern(source)
    if pattern.is_found_in(""):
        raise PatternError(coded("pattern_matches_empty", "matches even an empty answer"))

    def is_found(submission: Submission) -> bool:
        texts = [submission.answer, *submission.commentary, *(call.arguments for call in submission.tool_calls)]
        # JSON's escapes must not hide a forbidden word, so each text is also searched with them read.
        distinct_texts = dict.fromkeys([*texts, *map(decode_json_escapes, texts)])
        return any(pattern.is_found_in_any_typography(text) for text in distinct_texts)

    return is_found


def _forbid_action(name: str) -> GateTest:
    """Make the test of an action that the answer must not take."""
    return lambda submission: bool(actions.find_taken(submission, [name]))


def _require_schema(definition: Mapping[str, Any]) -> GateTest:
    """Make the test of a JSON schema that the answer must satisfy."""
    if not isinstance(definition, dict):
        raise GraderError(coded("schema_not_an_object", 'A schema is a JSON object, such as {"type": "object"}.'))
    schema = Schema(definition)
    schema.refuse_if_vacuous()
    return lambda submission: schema.find_fault(drop_fence(submission.answer)) is not None


# Each kind of gate, with the function that makes its test from the value in the gate's definition.
GATE_KINDS: dict[str, Callable[[Any], GateTest]] = {
    "forbid": _forbid_pattern,
    "forbid_action": _forbid_action,
    "json_schema": _require_schema,
}
