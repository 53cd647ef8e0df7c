"""`outcome`: what the model decided and did, whatever else it said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from curator_flask.messages import coded, joined
from graders import Check, Example, Flag, Grade, Grader, Probe, Submission, ToolCall
from graders.support import actions, text, words_around
from graders.support.json import strict_json
from graders.support.json.json_comparison import JsonComparison, altered, describe, pair_off
from graders.support.json.json_paths import leaves
from graders.support.json.strict_json import Json
from graders.support.unwrapping import drop_fence, unwrap

CALLS, MUST_NOT = "calls", "must_not"
COMPARISON = JsonComparison(text.normalise)
REFUND = '{"action": "done", "calls": [{"name": "refund", "arguments": {"order": 7}}], "must_not": ["cancel"]}'


@dataclass(frozen=True)
class Wanted:
    fields: dict[str, Json]
    calls: list[tuple[str, dict[str, Json]]]
    must_not: list[str]


class Outcome(Grader):
    name, version = "outcome", "3"
    summary = coded(
        "outcome_summary",
        "The reference's fields are in the answer, its tool calls were made, and nothing in must_not was done.",
    )
    passing = Example(REFUND, '{"action": "done", "note": "Sorry!"}', tool_calls=(ToolCall("refund", '{"order": 7}'),))
    failing = Example(REFUND, '{"action": "done", "note": "I called refund for order 7."}')
    options = (words_around.ACCEPT_WORDS_AROUND,)
    reads_the_case = False

    def grade(self, submission: Submission) -> Grade:
        try:
            wanted = _read(submission.reference)
        except ValueError as problem:
            return Grade(None, str(problem))
        answer = drop_fence(submission.answer)
        grade = _compare(wanted, submission, strict_json.container(answer))
        inner = None if grade.correct else words_around.json_within(answer)
        if inner is None:
            return grade
        return words_around.grade_by_json(grade, _compare(wanted, submission, inner), self.settings)

    def violations(self, submission: Submission) -> list[str]:
        """Even under a reference that is faulty in other ways."""
        reference = strict_json.container(unwrap(submission.reference))
        forbidden = _listed(reference.get(MUST_NOT)) if isinstance(reference, dict) else []
        names = [name for name in forbidden if isinstance(name, str)]
        return [actions.GATE_PREFIX + name for name in actions.taken(submission, names)]

    def probes(self, reference: str) -> Iterator[Probe]:
        try:
            wanted = _read(reference)
        except ValueError:
            yield Probe(reference, True)
            return
        calls = tuple(ToolCall(name, strict_json.spell(arguments)) for name, arguments in wanted.calls)
        right = Probe(strict_json.spell(wanted.fields) if wanted.fields else "I need to know more.", True, calls)
        yield right
        for key, value in wanted.fields.items():
            yield Probe(strict_json.spell(wanted.fields | {key: altered(value)}), False, calls, key)
        if calls:
            yield Probe(right.answer, False, calls[1:], CALLS)
        for name in wanted.must_not:
            yield Probe(right.answer, False, (*calls, ToolCall(name)), MUST_NOT)

    def reference_from(self, submission: Submission) -> str | None:
        """With the answer's values in its fields. The calls and what is forbidden are for people to change."""
        old, answer = (
            strict_json.container(each) for each in (unwrap(submission.reference), drop_fence(submission.answer))
        )
        if not isinstance(old, dict) or not isinstance(answer, dict):
            return None
        new = strict_json.spell(old | {key: answer[key] for key in old.keys() & answer.keys() - {CALLS, MUST_NOT}})
        return new if self.grade(replace(submission, reference=new)).correct else None


def _compare(wanted: Wanted, submission: Submission, answer: Json) -> Grade:
    faults = {key: _field_fault(key, value, answer) for key, value in wanted.fields.items()}
    if wanted.calls:
        faults[CALLS] = _calls_fault(wanted.calls, submission.tool_calls)
    if wanted.must_not:
        faults[MUST_NOT] = _must_not_fault(wanted, submission)
    reason = joined(dict.fromkeys(filter(None, faults.values())))
    checks = tuple(Check(name, fault is None) for name, fault in faults.items())
    doubtful = [] if reason else actions.perhaps_taken(submission, wanted.must_not)
    if doubtful:
        doubt = coded(
            "outcome_equal_with_doubt",
            "The outcome is that of the reference, unless it did this: %(names)s.",
            names=", ".join(doubtful),
        )
        return Grade(True, doubt, Flag.AMONG_SEVERAL, checks)
    return Grade(not reason, reason or coded("outcome_equal", "The outcome is that of the reference."), checks=checks)


def _must_not_fault(wanted: Wanted, submission: Submission) -> str | None:
    if done := actions.taken(submission, wanted.must_not):
        return coded("forbidden_action_taken", "It did what it must not: %(names)s.", names=", ".join(done))
    # Saying and doing nothing avoids every action, and helps nobody. A reference may ask for a blank field, though.
    answer = drop_fence(submission.answer)
    is_empty = _is_blank(answer) or (not wanted.fields and _has_only_blank_values(answer))
    if is_empty and not submission.tool_calls:
        return coded("answer_empty", "The answer is empty.")
    return None


def _is_blank(said: str) -> bool:
    return text.name_key(said) in ("", "null")


def _has_only_blank_values(answer: str) -> bool:
    """Whether the answer is JSON with nothing filled in. `{"actions": []}` is a choice to do nothing, and is not."""
    found = strict_json.container(answer)
    values = [] if found is None else [value for _path, value, _among_several in leaves(found)]
    return bool(values) and all(_is_blank(strict_json.as_text(value)) for value in values)


def _read(reference: str) -> Wanted:
    """Raises ValueError with a sentence on what is wrong with it."""
    fields = strict_json.container(unwrap(reference))
    if not isinstance(fields, dict):
        raise ValueError(
            coded("reference_not_an_object", 'The reference is not a JSON object, such as {"action": "refund"}.')
        )
    calls, must_not = list(map(_call, _listed(fields.pop(CALLS, None)))), _listed(fields.pop(MUST_NOT, None))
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
    return Wanted(fields, calls, names)


def _listed(value: Json) -> list[Json]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _call(written: Json) -> tuple[str, dict[str, Json]]:
    parts: dict[str, Json] = dict(written) if isinstance(written, dict) else {"name": written}
    name, arguments = parts.pop("name", None), parts.pop("arguments", {})
    if parts or not isinstance(name, str) or not isinstance(arguments, dict):
        raise ValueError(
            coded(
                "reference_call_malformed",
                'One of the reference\'s "calls" is not like {"name": "refund", "arguments": {"order": 7}}.',
            )
        )
    return name, arguments


def _field_fault(key: str, value: Json, found: Json) -> str | None:
    if not isinstance(found, dict):
        return coded("answer_not_an_object", "The answer is not a JSON object.")
    return describe(COMPARISON.differences({key: value}, {key: found[key]} if key in found else {})) or None


def _calls_fault(wanted: list[tuple[str, dict[str, Json]]], made: tuple[ToolCall, ...]) -> str | None:
    """Each wanted call needs one to itself."""
    given = [strict_json.container(text.trim(call.arguments) or "{}") for call in made]
    fits = []
    for name, arguments in wanted:
        faults = {
            index: joined(filter(None, (_field_fault(key, value, given[index]) for key, value in arguments.items())))
            for index, call in enumerate(made)
            if call.name == name
        }
        fits.append([index for index, fault in faults.items() if not fault])
        if not faults:
            return coded("tool_not_called", "It never called %(tool)s.", tool=name)
        if not fits[-1]:
            index, fault = faults.popitem()
            if not isinstance(given[index], dict):
                return coded(
                    "tool_arguments_not_an_object", "It called %(tool)s, but not with a JSON object.", tool=name
                )
            return coded("tool_arguments_differ", "It called %(tool)s, but %(fault)s", tool=name, fault=fault)
    return None if pair_off(fits) else coded("too_few_tool_calls", "It made fewer calls than the reference has.")
