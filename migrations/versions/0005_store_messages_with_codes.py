"""Store messages as codes with parameters

Reasons and details were stored as English text. This recognises the sentences of ours among them, and stores each with
its code. Any other text, such as a judge's own words, is kept whole as a JSON string. No English text changes.
"""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

COLUMNS = {"step_results": ("reason", "error_detail"), "calls": ("error_detail",), "lanes": ("cause_detail",)}
ROWS_AT_ONCE = 1000
LONGEST_RECOGNISED = 2100

PLACEHOLDER = re.compile(r"%\((\w+)\)s")
IN_ONE_SENTENCE = r"(?:(?!\. ).)+?"
SHAPES = {"path": rf"\$(?:{IN_ONE_SENTENCE})??", "tool": r"\S+", "text": ".*", "cause": ".*", "fault": ".+?"}

# Each message as it was worded when these rows were written.
WORDINGS = {
    "alternative": "Alternative %(number)s of %(count)s: %(cause)s",
    "answer_empty": "The answer is empty.",
    "answer_not_an_object": "The answer is not a JSON object.",
    "answer_not_json": "The answer is not JSON.",
    "answer_not_json_for_path": "The answer is not JSON, so it has no %(path)s.",
    "answer_not_of_kind": "The answer is not just %(kind)s.",
    "at_path": "At %(path)s: %(cause)s",
    "awaiting_judge": "It is waiting for the judge before it buys more answers.",
    "bad_key": "The provider rejected the key.",
    "cannot_start": "The model could not be started.",
    "cell_value_ambiguous": (
        "The answer is the reference's date or amount in one locale, and another in others. Choose the "
        'grader "date" or "number", and set its locale.'
    ),
    "contained": "The answer contains the reference.",
    "contained_only_negated": 'The answer has the reference only with a word such as "not" or "non".',
    "contained_perhaps_in_a_number": (
        "The answer contains the reference, but perhaps as part of a date or of another number."
    ),
    "contained_perhaps_negated": "The answer contains the reference, but perhaps with a minus sign or a negation.",
    "crashed": "Its process died three times without progress.",
    "demo_models": "The demo models are %(names)s.",
    "disconnected": "The connection broke before the reply was complete.",
    "extract_needs_a_group": 'The option "extract" needs a group in parentheses, as in Answer: (.+)',
    "extract_not_found": 'The pattern of "extract" is not found in the answer.',
    "extract_option_fault": 'The option "extract" %(fault)s.',
    "extract_pattern_fault": 'The pattern of "extract" %(fault)s.',
    "field_not_a_path": 'The option "field" must be a path such as parties[0].name, not "%(name)s".',
    "field_unclear": "It is unclear which field holds the answer. %(cause)s",
    "forbidden_action_taken": "It did what it must not: %(names)s.",
    "gate_fault": 'The gate "%(name)s": %(cause)s',
    "gate_needs_one_kind": 'The gate "%(name)s" needs exactly one of %(known)s.',
    "gate_pattern_fault": 'The pattern of the gate "%(name)s" %(fault)s.',
    "grader_failed": "The grader failed. %(cause)s",
    "grader_failed_to_load": 'The grader "%(name)s" failed to load: %(cause)s',
    "grader_timed_out": "It took more than %(count)s seconds.",
    "in_another_field": "The answer may be in another field. %(cause)s",
    "json_equal": "The JSON equals the reference.",
    "json_key_repeated": 'the key "%(name)s" appears twice',
    "json_too_deep": "it is nested more than %(count)s levels deep",
    "judge_gave_no_reply": "The judge gave no reply. %(cause)s",
    "judge_has_no_model": "The judge has no model to ask.",
    "judge_moved": (
        "The judge's address has changed, and all of a job's verdicts must come from one server. Regrade"
        " the job, or put the earlier address back."
    ),
    "judge_reply_not_a_verdict": "The judge's reply was not a verdict with a reason: %(text)s",
    "kind_boolean": "true or false",
    "kind_date": "a date",
    "kind_in_locale": "%(kind)s as %(locale)s writes one",
    "kind_list": "a list",
    "kind_null": "null",
    "kind_number": "a number",
    "kind_object": "an object",
    "kind_table": "a table",
    "kind_text": "text",
    "kind_whole_number": "a whole number",
    "locale_needed": 'The verdict depends on how the values are read. Set the option "locale".',
    "long_wait": "The provider asked for a wait too long to sit out, so retry later.",
    "missing_input": "The case lacks a required input.",
    "model_failed": "The provider says that the model failed to produce a usable answer.",
    "model_moved": (
        "The connection's address has changed, and all of a model's answers must come from one server. "
        "Start a new job, or put the earlier address back."
    ),
    "model_refused": "The model refused, or a content filter blocked it.",
    "near_miss_accents_or_punctuation": "Near miss: the answer differs only in accents, punctuation or emphasis.",
    "near_miss_case_or_spacing": "Near miss: the answer differs only in letter case or spacing.",
    "near_miss_contains_but_for_accents": "Near miss: the answer contains the reference but for accents.",
    "near_miss_contains_every_reference": (
        "Near miss: the answer contains the reference, but also that of every other case."
    ),
    "near_miss_dash": "Near miss: the dash before the reference may be a minus sign or mark a list item.",
    "near_miss_inside_a_number": "Near miss: the reference occurs only inside a date, a time or a longer number.",
    "near_miss_mentioned": "Near miss: the answer mentions the reference, but may not give it as its answer.",
    "near_miss_negative_amount": "Near miss: a dash or parentheses may make the amount negative.",
    "near_miss_no_time": "Near miss: the day is right, but the answer has no time.",
    "near_miss_other_locale": "Near miss: it is the right value only outside %(locale)s.",
    "near_miss_says_none": "Near miss: the answer also says that there is none, in other words.",
    "near_miss_typography": "Near miss: the answer differs only in typography.",
    "near_miss_units": "Near miss: %(found)s and %(wanted)s differ only in their units.",
    "near_miss_words_around": "Near miss: the right answer is there, with other words around it.",
    "no_alternative_equal": "The answer equals none of the alternatives.",
    "no_credit": "The account has no credit, or has reached its limit.",
    "no_json_value_equal": "No value in the JSON equals the reference.",
    "no_reference": "There is no reference answer.",
    "no_tls": "It does not speak TLS: try http:// in place of https://",
    "no_verdict": "Its replies are not verdicts.",
    "not_a_json_value": "%(name)s is not a JSON value",
    "not_a_schema": "This is no JSON schema: %(cause)s",
    "not_contained": "The answer does not contain the reference as whole words.",
    "numbers_equal": "The numbers are equal.",
    "only_reference_is_json": "The reference is JSON, and the answer is not.",
    "option_not_a_choice": 'The option "%(name)s" must be one of %(choices)s.',
    "option_of_wrong_kind": 'The option "%(name)s" must be %(kind)s.',
    "option_required": 'The grader "%(grader)s" needs the option "%(name)s".',
    "other_differences": "Other differences: %(count)s.",
    "outcome_equal": "The outcome is that of the reference.",
    "outcome_equal_with_doubt": "The outcome is that of the reference, unless it did this: %(names)s.",
    "overloaded": "The provider was overloaded or had a fault.",
    "path_compared_by_name": "%(path)s was compared instead, because of its name.",
    "path_could_be_the_answer": "%(path)s could be the answer too.",
    "path_differs": "%(path)s differs from the reference.",
    "path_equal": "%(path)s equals the reference.",
    "path_equal_among_several": "%(path)s equals the reference, but is one of several values in a list.",
    "path_equal_in_a_list_of_answers": "%(path)s equals the reference, but its list gives other answers too.",
    "path_has_other_items": "%(path)s has other items than the reference.",
    "path_holds_an_object": "%(path)s holds an object, and the reference is text.",
    "path_length_differs": "The length of %(path)s should be %(wanted)s, and is %(found)s.",
    "path_missing": "%(path)s is missing.",
    "path_not_in_reference": "%(path)s is not in the reference.",
    "path_of_wrong_type": "%(path)s should be %(kind)s, and is %(fault)s.",
    "pattern_found": "The pattern is found.",
    "pattern_malformed": "is no regular expression: %(text)s",
    "pattern_matches_empty": "matches even an empty answer",
    "pattern_not_found": "The pattern is not found.",
    "pattern_repeats_too_often": "repeats too many times",
    "pattern_timed_out": "took more than %(count)s seconds",
    "pattern_too_long": "is longer than %(count)s characters",
    "plugin_failed_to_load": 'The grader "%(name)s" failed to load. %(cause)s',
    "plugin_is_no_grader": "A plugin must point to a subclass of graders.Grader.",
    "plugin_lacks_declarations": "A plugin must declare %(names)s.",
    "plugin_process_ended": "Its process ended without a result.",
    "proxy_refused": "The proxy turned the call down.",
    "quoted_text_equal": "The quoted text equals the reference.",
    "rate_limited": "The provider's rate limit was reached.",
    "redirected": "Keys are not sent on, so enter the address that this one redirects to.",
    "reference_asks_for_nothing": "The reference asks for nothing, so every answer would be right.",
    "reference_blank": "The reference is blank once its reasoning block or code fence is taken off.",
    "reference_call_malformed": (
        'One of the reference\'s "calls" is not like {"name": "refund", "arguments": {"order": 7}}.'
    ),
    "reference_has_no_alternative": "The reference has no alternative that is not blank.",
    "reference_must_not_malformed": 'The reference\'s "must_not" is not a list of names, such as ["refund"].',
    "reference_not_an_object": 'The reference is not a JSON object, such as {"action": "refund"}.',
    "reference_not_of_kind": "The reference is not %(kind)s.",
    "reference_pattern_fault": "The reference %(fault)s.",
    "rejected": "The provider turned the request down.",
    "reply_size_limit": "The limit is %(count)s MB.",
    "right_with_words_around": "The right answer is there, with other words around it.",
    "same_date_and_time": "The dates and times are the same.",
    "same_day": "The dates are the same day.",
    "schema_broken": "The schema is broken at %(cause)s",
    "schema_checks_nothing": 'The schema checks nothing. It needs a keyword such as "type" or "required".',
    "schema_endless": "The schema refers to itself without end.",
    "schema_not_an_object": 'A schema is a JSON object, such as {"type": "object"}.',
    "schema_pattern_fault": "A pattern of the schema %(fault)s.",
    "schema_reference_outside": 'The schema refers to "%(name)s", which is not inside it. Nothing is fetched.',
    "schema_satisfied": "The answer satisfies the schema.",
    "schema_wrapped": 'This only wraps a schema. Give the part that is under "%(name)s".',
    "spending_cap": "The job reached its spending cap.",
    "stopped": "It was stopped.",
    "text_differs": "The text differs from the reference.",
    "text_equal": "The text equals the reference.",
    "text_identical": "The text is identical to the reference.",
    "timed_out": "The call ran out of time.",
    "timed_out_connecting": "The call's time ran out while connecting.",
    "tolerance_negative": 'The option "tolerance" must be zero or more.',
    "too_few_tool_calls": "It made fewer calls than the reference has.",
    "too_large": "The provider's reply was too large.",
    "too_many_pages": "More than %(count)s pages.",
    "too_many_questions": "It asked its model more than %(count)s questions.",
    "tool_arguments_differ": "It called %(tool)s, but %(fault)s",
    "tool_arguments_not_an_object": "It called %(tool)s, but not with a JSON object.",
    "tool_not_called": "It never called %(tool)s.",
    "unfinished": "The model did not finish its answer.",
    "unknown_grader": 'There is no grader "%(name)s". Choose from: %(known)s.',
    "unknown_model": "The provider knows no such model at this address.",
    "unknown_option": 'The grader "%(grader)s" has no option "%(name)s". Its options are %(known)s.',
    "unreachable": "The provider could not be reached.",
    "unreadable": "The provider's reply could not be read.",
    "untrusted": "The server's certificate is not trusted, so a private CA may need adding in Settings.",
    "values_differ": "The answer reads as %(found)s, and the reference as %(wanted)s.",
    "within_tolerance": "%(found)s is within the tolerance of %(wanted)s.",
}


def upgrade() -> None:
    for name, columns in COLUMNS.items():
        for column in columns:
            _rewrite(name, sa.column(column, sa.Text), _stored_form)
    _rewrite("tasks", sa.column("result", sa.JSON(none_as_null=True)), _with_codes, sa.column("kind") == "tryout")


def _rewrite(table_name: str, column: Any, convert: Callable[[Any], Any], *conditions: Any) -> None:
    """Convert every value of one column that is not NULL, some rows at a time."""
    table = sa.table(table_name, sa.column("id", sa.Integer), column)
    rows = sa.select(table).where(column.is_not(None), *conditions).order_by(table.c.id).limit(ROWS_AT_ONCE)
    update = table.update().where(table.c.id == sa.bindparam("row_id"))
    connection = op.get_bind()
    last_id = 0
    while some := connection.execute(rows.where(table.c.id > last_id)).all():
        connection.execute(update, [{"row_id": row_id, column.name: convert(value)} for row_id, value in some])
        last_id = some[-1].id


@lru_cache(maxsize=4096)
def _stored_form(text: str) -> str:
    return json.dumps(recognise(text), ensure_ascii=False)


def _with_codes(tried_steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        step | {name: step.get(name) and recognise(step[name]) for name in ("reason", "error_detail")}
        for step in tried_steps
    ]


def recognise(text: str) -> Any:
    """Return the stored form of a text. It has codes only if all of it is ours, so that none is half translated."""
    return (len(text) <= LONGEST_RECOGNISED and _whole(text)) or text


def _whole(text: str) -> Any:
    messages, rest = _opening(text)
    return None if rest or not messages else _joined(messages, text)


def _opening(text: str) -> tuple[list[Any], str]:
    """Return the messages that a text opens with, and what follows them."""
    messages = []
    while found := _first(text):
        message, end = found
        messages.append(message)
        text = text[end:]
    return messages, text


def _first(text: str) -> tuple[Any, int] | None:
    for code, pattern in PATTERNS:
        if found := pattern.match(text):
            params = {name: _parameter(name, value) for name, value in found.groupdict().items()}
            if None not in params.values():
                return {"code": code, "params": params, "text": WORDINGS[code] % found.groupdict()}, found.end()
    return None


def _parameter(name: str, text: str) -> Any:
    """Return a parameter's stored form, or None if it should be a message and is not. Its name tells what it is."""
    if name == "cause":
        messages, rest = _opening(text)
        return _joined([*messages, rest] if rest else messages, text)
    if name in ("count", "found", "wanted"):
        return {"code": "figure", "params": {}, "text": text}
    return _whole(text) if name in ("fault", "kind") else text


def _joined(parts: list[Any], text: str) -> Any:
    return parts[0] if len(parts) == 1 else {"code": "sentences", "params": {"parts": parts}, "text": text}


def _pattern(wording: str) -> re.Pattern[str]:
    """A sentence may be followed by another. Part of a sentence must be all that there is."""
    parts = PLACEHOLDER.split(wording)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>{SHAPES.get(name, IN_ONE_SENTENCE)})" for name in parts[1::2])
    return re.compile("".join(parts) + (r"(?: |\Z)" if wording.endswith(".") else r"\Z"), re.DOTALL)


# The wordings with the most fixed words are tried first.
PATTERNS = [
    (code, _pattern(wording))
    for code, wording in sorted(WORDINGS.items(), key=lambda item: -len(PLACEHOLDER.sub("", item[1])))
]
