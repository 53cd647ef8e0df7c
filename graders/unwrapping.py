"""Takes off what models put around an answer: a reasoning block and a code fence."""

import re

from graders import strict_json
from graders.text import trim

OPENING_TAG = re.compile(r"<(think|thinking)>", re.IGNORECASE)
CLOSING_TAG = re.compile(r"</(think|thinking)>", re.IGNORECASE)
FENCE = re.compile(r"`{3,}|~{3,}")
LANGUAGE_LINE = re.compile(r"[ \t]*+[\w+#.-]*+[ \t]*+(\r\n|\r|\n)|json[ \t]*+(?=[\[{])", re.IGNORECASE | re.ASCII)


def unwrap(text: str) -> str:
    return drop_fence(drop_reasoning(text))


def drop_reasoning(text: str) -> str:
    """The text after a leading reasoning block. A block that never closes leaves no answer."""
    trimmed = trim(text)
    if opening := OPENING_TAG.match(trimmed):
        closing = re.search(f"</{opening[1]}>", trimmed, re.IGNORECASE)
        return trim(trimmed[closing.end() :]) if closing else ""
    # Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
    closing = CLOSING_TAG.search(trimmed)
    if not closing or OPENING_TAG.search(trimmed, 0, closing.start()):
        return text
    if strict_json.container(drop_fence(trimmed)) is not None:
        return text
    return trim(trimmed[closing.end() :])


def drop_fence(text: str) -> str:
    """The trimmed text, without a code fence that encloses all of it."""
    text = trim(text)
    opening = FENCE.match(text)
    if not opening:
        return text
    fence, rest = opening[0], text[opening.end() :]
    if not rest.endswith(fence):
        return text
    inside = rest.rstrip(fence[0])
    language = LANGUAGE_LINE.match(inside)
    content = trim(inside[language.end() :] if language else inside)
    if fence in content and strict_json.container(content) is None:
        lines = inside.splitlines()
        if len(lines) == 1 or any(line.lstrip().startswith(fence) for line in lines):
            return text  # The first fence closed early: there are several.
    return content
