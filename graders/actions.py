"""What an answer did: its `action`, its `actions`, and the tools that it called."""

from collections.abc import Iterable, Iterator

from graders import strict_json
from graders.contract import Submission
from graders.strict_json import Json
from graders.text import normalise
from graders.unwrapping import drop_fence

NAME_KEYS = ("name", "action", "tool", "type")


def taken(submission: Submission, among: Iterable[str]) -> list[str]:
    answer = strict_json.container(drop_fence(submission.answer))
    stated = [answer.get("action"), answer.get("actions")] if isinstance(answer, dict) else []
    done = set(map(normalise, (*_names(stated), *(call.name for call in submission.tool_calls))))
    return [name for name in dict.fromkeys(among) if normalise(name) in done]


def _names(value: Json) -> Iterator[str]:
    """An action is its name, or an object that gives one."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from (name for key in NAME_KEYS if isinstance(name := value.get(key), str))
    elif isinstance(value, list):
        for item in value:
            yield from _names(item)
