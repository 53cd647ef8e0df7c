"""A step with tools, its cases, and a Chat reply that calls them."""

from tests.support.bench import letters
from tests.support.provider import USAGE

SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}}
TOOLS = [{"name": "look", "description": "Finds it.", "json_schema": SCHEMA, "result": "Row: {{row}}"}, {"name": "pay"}]
STEP = {"name": "Q1", "instruction": "Question 1: {{text}}", "grader": "outcome", "tools": TOOLS}
WANTED = {"action": "done", "calls": [{"name": "look", "arguments": {"id": 7}}]}
DONE = '{"action": "done"}'


def cases(count=1, expected=WANTED):
    """Return the usual cases, each with a `row` for the tool "look" to return."""
    return [case | {"input": case["input"] | {"row": "paid {{x}}"}, "expected": expected} for case in letters(count, 1)]


def calling(*names, arguments='{"id": 7}'):
    """Return the body of a reply that calls these tools."""
    calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, name in enumerate(names)
    ]
    message = {"role": "assistant", "content": None, "reasoning_content": "hm \ud83d", "tool_calls": calls}
    return {"model": "one", "choices": [{"finish_reason": "tool_calls", "message": message}], "usage": USAGE}


def turn_of(request):
    """Return which turn of its tool loop a request is, from 1."""
    return 1 + sum(message["role"] == "assistant" for message in request.body["messages"])
