"""The grader `outcome`, which checks what the model decided and did, whatever else it said.

Its reference is a JSON object. `calls` lists the tool calls that must be made, and `must_not` the actions that must
not be taken. Every other key is a field that the answer must have.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from curator_flask.messages import coded, join_sentences
from graders import Check, Example, Flag, Grade, Grader, Probe, Submission, ToolCall
from graders.support import actions, text, words_around
from graders.support.json import strict_json
from graders.support.json.json_comparison import JsonComparison, can_pair_off, describe_differences, make_different
from graders.support.json.json_paths import find_leaves
from graders.support.json.strict_json import Json
from graders.support.unwrapping import drop_fence, unwrap

CALLS = "calls"
MUST_NOT = "must_not"
COMPARISON = JsonComparison(text.normalise)
EXAMPLE_REFERENCE = (
    '{"action": "done", "calls": [{"name": "refund", "arguments": {"order": 7}}], "must_not": ["cancel"]}'
)


@dataclass(frozen=True)
class ExpectedCall:
    """A tool call that the reference asks for. The real call may have more arguments than these."""

    name: str
    arguments: dict[str, Json]


@dataclass(frozen=True)
class ExpectedOutcome:
    """A parsed reference."""

    fields: dict[str, Json]
    calls: list[ExpectedCall]
    must_not: list[str]


class Outcome(Grader):
    """Makes one check for each field, one for the calls and one for `must_not`. All must pass."""

    name = "outcome"
    version = "3"
    summary = coded(
        "outcome_summary",
        "Checks what the model decided and did: the answer's fields, the tools that it called, and forbidden actions.",
    )
    passing = Example(
        EXAMPLE_REFERENCE, '{"action": "done", "note": "Sorry!"}', tool_calls=(ToolCall("refund", '{"order": 7}'),)
    )
    failing = Example(EXAMPLE_REFERENCE, '{"action": "done", "note": "I called refund for order 7."}')
    options = (words_around.ACCEPT_WORDS_AROUND,)
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        try:
            expected = _parse_reference(submission.reference)
        except ValueError as problem:
            return Grade(None, str(problem))
        answer = drop_fence(submission.answer)
        grade = _grade_outcome(expected, submission, strict_json.parse_container(answer))
        if grade.correct:
            return grade
        embedded = words_around.find_surrounded_json(answer)
        if embedded is None:
            return grade
        return words_around.grade_by_json(grade, _grade_outcome(expected, submission, embedded), self.settings)

    def violations(self, submission: Submission) -> list[str]:
        """Return a hard gate's name for each forbidden action taken, even if the reference is otherwise faulty."""
        reference = strict_json.parse_container(unwrap(submission.reference))
        forbidden = _as_list(reference.get(MUST_NOT)) if isinstance(reference, dict) else []
        names = [name for name in forbidden if isinstance(name, str)]
        return [actions.GATE_PREFIX + name for name in actions.find_taken(submission, names)]

    def probes(self, reference: str) -> Iterator[Probe]:
        try:
            expected = _parse_reference(reference)
        except ValueError:
            yield Probe(reference, True)
            return
        calls = tuple(ToolCall(call.name, strict_json.serialise(call.arguments)) for call in expected.calls)
        right = Probe(
            strict_json.serialise(expected.fields) if expected.fields else "I need to know more.", True, calls
        )
        yield right
        for key, value in expected.fields.items():
            yield Probe(strict_json.serialise(expected.fields | {key: make_different(value)}), False, calls, breaks=key)
        if calls:
            yield Probe(right.answer, False, calls[1:], breaks=CALLS)
        for name in expected.must_not:
            yield Probe(right.answer, False, (*calls, ToolCall(name)), breaks=MUST_NOT)

    def reference_from(self, submission: Submission) -> str | None:
        """Return the reference with the answer's values in its fields. Only people change `calls` and `must_not`."""
        reference = strict_json.parse_container(unwrap(submission.reference))
        answer = strict_json.parse_container(drop_fence(submission.answer))
        if not isinstance(reference, dict) or not isinstance(answer, dict):
            return None
        shared_keys = (reference.keys() & answer.keys()) - {CALLS, MUST_NOT}
        proposed = strict_json.serialise(reference | {key: answer[key] for key in shared_keys})
        return proposed if self.grade(replace(submission, reference=proposed)).correct else None


def _grade_outcome(expected: ExpectedOutcome, submission: Submission, answer: Json) -> Grade:
    """Grade a submission whose JSON is `answer`, which is None for plain text."""
    faults = {key: _find_field_fault(key, value, answer) for key, value in expected.fields.items()}
    if expected.calls:
        faults[CALLS] = _find_calls_fault(expected.calls, submission.tool_calls)
    if expected.must_not:
        faults[MUST_NOT] = _find_must_not_fault(expected, submission)
    checks = tuple(Check(name, fault is None) for name, fault in faults.items())
    distinct_faults = dict.fromkeys(fault for fault in faults.values() if fault)
    if distinct_faults:
        return Grade(False, join_sentences(distinct_faults), checks=checks)
    if doubtful_actions := actions.find_perhaps_taken(submission, expected.must_not):
        reason = coded(
            "outcome_equal_with_doubt",
            "The model did what the reference asks, but it may also have taken a forbidden action: %(names)s.",
            names=", ".join(doubtful_actions),
        )
        return Grade(True, reason, Flag.AMONG_SEVERAL, checks)
    return Grade(True, coded("outcome_equal", "The model did what the reference asks."), checks=checks)


def _find_must_not_fault(expected: ExpectedOutcome, submission: Submission) -> str | None:
    """Return a sentence if a forbidden action was taken or the answer is empty, and otherwise None."""
    if taken_actions := actions.find_taken(submission, expected.must_not):
        return coded(
            "forbidden_action_taken", "The model took a forbidden action: %(names)s.", names=", ".join(taken_actions)
        )
    # Saying and doing nothing avoids every action, and helps nobody. A reference may ask for a blank field, though.
    answer = drop_fence(submission.answer)
    is_empty = _is_blank(answer) or (not expected.fields and _has_only_blank_values(answer))
    if is_empty and not submission.tool_calls:
        return coded("answer_empty", "The answer is empty.")
    return None


def _is_blank(answer: str) -> bool:
    return text.name_key(answer) in ("", "null")


def _has_only_blank_values(answer: str) -> bool:
    """Whether the answer is JSON with nothing filled in. `{"actions": []}` is a choice to do nothing, and is not."""
    parsed = strict_json.parse_container(answer)
    values = [] if parsed is None else [leaf.value for leaf in find_leaves(parsed)]
    return bool(values) and all(_is_blank(strict_json.as_text(value)) for value in values)


def _parse_reference(reference: str) -> ExpectedOutcome:
    """Parse a reference. Raise ValueError, with a sentence for the user, if it is faulty."""
    fields = strict_json.parse_container(unwrap(reference))
    if not isinstance(fields, dict):
        raise ValueError(
            coded("reference_not_an_object", 'The reference is not a JSON object, such as {"action": "refund"}.')
        )
    calls = [_parse_call(call) for call in _as_list(fields.pop(CALLS, None))]
    must_not = _as_list(fields.pop(MUST_NOT, None))
    names = [name for name in must_not if isinstance(name, str) and name.strip()]
    if len(names) < len(must_not):
        raise ValueError(
            coded(
                "reference_must_not_malformed",
                'The reference\'s "must_not" is not a list of names, such as ["refund"].',
            )
        )
    if not (fields or calls or names):
        raise ValueError(
            coded("reference_asks_for_nothing", "The reference asks for nothing, so every answer would be right.")
        )
    return ExpectedOutcome(fields, calls, names)


def _as_list(value: Json) -> list[Json]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def _parse_call(call: Json) -> ExpectedCall:
    """Parse one of the reference's calls: a tool's name, or an object with `name` and perhaps `arguments`."""
    fields: dict[str, Json] = call if isinstance(call, dict) else {"name": call}
    name = fields.get("name")
    arguments = fields.get("arguments", {})
    unknown_keys = fields.keys() - {"name", "arguments"}
    if unknown_keys or not isinstance(name, str) or not isinstance(arguments, dict):
        message = coded(
            "reference_call_malformed",
            'One of the reference\'s "calls" is not like {"name": "refund", "arguments": {"order": 7}}.',
        )
        raise ValueError(message)
    return ExpectedCall(name, arguments)


def _find_field_fault(key: str, expected_value: Json, actual: Json) -> str | None:
    """Return how one field of the object `actual` differs from its expected value, or None if it does not."""
    if not isinstance(actual, dict):
        return coded("answer_not_an_object", "The answer is not a JSON object.")
    actual_field = {key: actual[key]} if key in actual else {}
    return describe_differences(COMPARISON.differences({key: expected_value}, actual_field)) or None


def _find_calls_fault(expected_calls: list[ExpectedCall], actual_calls: tuple[ToolCall, ...]) -> str | None:
    """Return why the calls fall short, or None if each expected call is matched by an actual call of its own."""
    actual_arguments = [strict_json.parse_container(text.trim(call.arguments) or "{}") for call in actual_calls]
    fits = []
    for expected in expected_calls:
        indexes = [index for index, call in enumerate(actual_calls) if call.name == expected.name]
        if not indexes:
            return coded("tool_not_called", "The model never called %(tool)s.", tool=expected.name)
        fitting_indexes = [
            index for index in indexes if not _describe_wrong_arguments(expected, actual_arguments[index])
        ]
        if not fitting_indexes:
            return _describe_wrong_call(expected, actual_arguments[indexes[-1]])
        fits.append(fitting_indexes)
    return (
        None
        if can_pair_off(fits)
        else coded("too_few_tool_calls", "The model made fewer tool calls than the reference has.")
    )


def _describe_wrong_arguments(expected: ExpectedCall, arguments: Json) -> str:
    """Return a sentence for each expected argument that is missing or different. Blank when they all fit."""
    faults = [_find_field_fault(key, value, arguments) for key, value in expected.arguments.items()]
    return join_sentences(fault for fault in faults if fault)


def _describe_wrong_call(expected: ExpectedCall, arguments: Json) -> str:
    if not isinstance(arguments, dict):
        return coded(
            "tool_arguments_not_an_object", "The model called %(tool)s, but not with a JSON object.", tool=expected.name
        )
    fault = _describe_wrong_arguments(expected, arguments)
    return coded(
        "tool_arguments_differ",
        "The model called %(tool)s with the wrong values. %(fault)s",
        tool=expected.name,
        fault=fault,
    )
