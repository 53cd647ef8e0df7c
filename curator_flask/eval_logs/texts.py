"""Turns the values of a log into names, inputs and errors that can be stored and shown."""

import hashlib
import json
import re
from typing import Any

from curator_flask.messages import coded
from curator_flask.providers.text import make_storable, one_line

Input = str | list[dict[str, str]]

MAX_NAME_CHARACTERS = 180  # This leaves room, within 200, to number a repeated name.
JAVASCRIPT_STACK_FRAME = re.compile(r"\s+at ")


def as_text(value: Any) -> str:
    """Return a string as it is, and any other value as JSON text."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return make_storable(text)


def make_fingerprint(*values: Any) -> str:
    """Hash JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def make_name(text: str) -> str:
    """Make one short line of an id or a name. If that changes it, a hash keeps it distinct from others like it."""
    if text and one_line(text, limit=MAX_NAME_CHARACTERS) == text:
        return text
    start = one_line(text, limit=MAX_NAME_CHARACTERS - 15)
    return f"{start} #{make_fingerprint(text)[:12]}".strip()


def read_content(content: Any) -> str:
    """Return the text of a message, which is a string or a list of typed parts. A picture becomes "[image]"."""
    if not isinstance(content, list):
        return as_text(content or "")
    texts = []
    for part in content:
        if not isinstance(part, dict):
            texts.append(as_text(part))
        elif "text" in part:
            texts.append(as_text(part["text"]))
        elif part.get("type") != "reasoning":
            kind = as_text(part.get("type", "?"))
            texts.append(f"[{kind}]")
    return "\n".join(texts)


def make_input(messages: list[dict[str, str]], options: str = "") -> Input:
    """Make a case's input from its messages, with any multiple-choice options after the last one."""
    if not messages:
        return options
    *earlier, last = messages
    if options:
        last = {"role": last["role"], "content": f"{last['content']}\n\n{options}".lstrip()}
    return [*earlier, last] if earlier else last["content"]


def parse_prompt(prompt: str) -> list[dict[str, str]]:
    """Return the messages of a prompt that is a chat written as JSON. Any other prompt is one message of the user's."""
    try:
        messages = json.loads(prompt) if prompt.lstrip().startswith("[") else []
    except (ValueError, RecursionError):
        messages = []
    is_chat = all(isinstance(message, dict) and {"role", "content"} <= message.keys() for message in messages)
    if not messages or not is_chat:
        return [{"role": "user", "content": make_storable(prompt)}]
    return [{"role": as_text(message["role"]), "content": read_content(message["content"])} for message in messages]


def is_blank(case_input: Input) -> bool:
    if isinstance(case_input, str):
        return not case_input.strip()
    return not any(message["content"].strip() for message in case_input)


def summarise_error(message: str) -> str:
    """Make one line of an error, without the traceback that names files on its author's machine."""
    introduction, heading, traceback = message.partition("Traceback (most recent call last)")
    if heading:
        # Python indents the frames, and not the exception that follows them.
        exceptions = [line for line in traceback.splitlines()[1:] if line and not line[0].isspace()]
        message = "\n".join([introduction, *exceptions[-1:]])
    lines = [line for line in message.splitlines() if not JAVASCRIPT_STACK_FRAME.match(line)]
    return one_line(" ".join(lines)) or coded("log_error_unexplained", "The log does not say why it failed.")
