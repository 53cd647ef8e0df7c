"""A conversation: an input that is a list of messages, and reaches a model as real turns.

It is stored as a JSON list, and a text as a JSON string. So a stored text never turns into a conversation, whatever
it looks like. Only what is being imported or typed is recognised as one, by `find_messages`.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from curator_flask.i18n.translate import _
from curator_flask.providers.text import first_unstorable
from curator_flask.providers.types import ChatMessage

SYSTEM = "system"
USER = "user"
ASSISTANT = "assistant"
# Each role by its own name, and by those that OpenAI, Gemini and LangChain give it.
ROLES = {
    **dict.fromkeys((SYSTEM, "developer"), SYSTEM),
    **dict.fromkeys((USER, "human"), USER),
    **dict.fromkeys((ASSISTANT, "model", "ai"), ASSISTANT),
}
TEXT_PART_TYPES = ("text", "input_text", "output_text")
# Matches a role in JSON, even in JSON that is broken, or in the single quotes that Python prints.
ROLE_FIELD = re.compile(r"""["']role["']\s*:\s*["'](user|assistant)["']""")


class Conversation(str):
    """The JSON text of a list of messages, which `make_conversation` has checked.

    It is not equal to a text with the same characters, since a model would receive the two differently.
    """

    @classmethod
    def from_json(cls, messages: Sequence[ChatMessage]) -> "Conversation":
        return cls(json.dumps(messages, ensure_ascii=False))

    @cached_property
    def messages(self) -> list[ChatMessage]:
        messages: list[ChatMessage] = json.loads(self)
        return messages

    def to_lines(self) -> str:
        """Return the same JSON with a message on each line, for a person to edit."""
        lines = [json.dumps(message, ensure_ascii=False) for message in self.messages]
        return "[\n" + ",\n".join(lines) + "\n]"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Conversation) and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return super().__hash__()


def make_conversation(messages: Sequence[Mapping[str, str]]) -> str:
    """Return the input for these messages. Raises ValueError, with a sentence for the user, if they cannot be one.

    Only each message's role and content are kept. A content may also be a list of text parts, which are joined.
    """
    checked = [_check_message(message, number) for number, message in enumerate(messages, 1)]
    if all(message["role"] == SYSTEM for message in checked):
        raise ValueError(_("It has no message from the user or the assistant."))
    return Conversation.from_json([message for message in checked if message["content"].strip()])


def find_messages(text: str) -> list[Any] | None:
    """Return the list that a text spells in JSON, if it is meant as messages. They may still be faulty."""
    if not text.startswith("[") or '"role"' not in text:
        return None
    try:
        value = json.loads(text, strict=False)  # People type line breaks inside a message.
    except (ValueError, RecursionError):
        return None
    return value if is_meant_as_messages(value) else None


def is_meant_as_messages(value: object) -> bool:
    """Return whether a JSON value is a list with a message in it. A list of parties and their roles is not."""
    items = value if isinstance(value, list) else []
    return any(isinstance(item, dict) and "content" in item and _find_role(item) for item in items)


def resembles_one(value: object) -> bool:
    """Return whether an input is a plain text that its author may have meant as a conversation."""
    if not isinstance(value, str) or isinstance(value, Conversation) or not value.startswith("["):
        return False
    return "content" in value and ROLE_FIELD.search(value) is not None


def list_other_keys(messages: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return the keys that have a value in some message, and that a conversation does not keep."""
    filled_keys = dict.fromkeys(key for message in messages for key, value in message.items() if value)
    return [key for key in filled_keys if key not in ("role", "content")]


def _find_role(message: Mapping[str, Any]) -> str | None:
    return ROLES.get(str(message.get("role")).lower())


def _check_message(message: object, number: int) -> ChatMessage:
    role = _find_role(message) if isinstance(message, Mapping) else None
    if role is None or not isinstance(message, Mapping):
        raise ValueError(_('Message %(number)s needs the role "user", "assistant" or "system".', number=number))
    if message.get("tool_calls") or message.get("function_call"):
        raise ValueError(_("Message %(number)s has tool calls, which a conversation cannot hold.", number=number))
    content = _read_content(message.get("content"))
    if content is None or first_unstorable(content):
        raise ValueError(_('Message %(number)s needs a "content" that is only text.', number=number))
    if role != SYSTEM and not content.strip():  # Providers turn such a message down.
        raise ValueError(_("Message %(number)s is blank.", number=number))
    return ChatMessage(role=role, content=content)


def _read_content(content: object) -> str | None:
    """Return a content as one text, or None if any of it is something else, such as an image."""
    texts = []
    for part in content if isinstance(content, list) else [content]:
        text = part
        if isinstance(part, dict) and part.get("type", "text") in TEXT_PART_TYPES:
            text = part.get("text")
        if not isinstance(text, str):
            return None
        texts.append(text)
    return "\n".join(texts)
