"""Takes off what models put around an answer: reasoning blocks and a code fence."""

import re

from graders.support import harmony
from graders.support.json import strict_json
from graders.support.text import INVISIBLE, SPACES, trim

# In ASCII only, or the dotless ı would match i and then be no known marker.
ANY_CASE = re.IGNORECASE | re.ASCII
# A tag may have a maker's prefix, as in <seed:think>.
REASONING_TAG = r"(?:[a-z]{1,20}:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
# Each other opening marker of a reasoning block, with its closing one.
CLOSINGS = {
    **{f"[{tag}]": f"[/{tag}]" for tag in ("think", "thinking", "thought")},
    "◁think▷": "◁/think▷",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>": "<channel|>",
}
OPENINGS = {closing: opening for opening, closing in CLOSINGS.items()}
# What opens a reasoning block: a tag such as <think>, or one of the markers above.
OPENING_MARKER = re.compile(
    rf"(?:<(?P<tag>{REASONING_TAG})(?:\s[^<>]{{0,200}})?(?<!/)>|(?P<marker>{'|'.join(map(re.escape, CLOSINGS))}))",
    ANY_CASE,
)
# The same, with nothing but space before it.
LEADING_OPENING = re.compile(rf"[{SPACES}{INVISIBLE}]*+{OPENING_MARKER.pattern}", ANY_CASE)
CLOSING_MARKER = re.compile(rf"</(?P<tag>{REASONING_TAG})>|{'|'.join(map(re.escape, OPENINGS))}", ANY_CASE)
# What some models put around the answer that follows their reasoning.
RESPONSE_MARKER = re.compile(r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_solution)\|>")
FENCE = re.compile(r"`{3,}|~{3,}")
# What follows an opening fence and is not content: a line such as "python", or "json" just before a bracket.
LANGUAGE_LINE = re.compile(r"[ \t]*+[\w+#.-]*+[ \t]*+(\r\n|\r|\n)|json[ \t]*+(?=[\[{])", re.IGNORECASE | re.ASCII)


def unwrap(text: str) -> str:
    """Return the text without its leading reasoning blocks, and without a code fence around the remainder."""
    return drop_fence(drop_reasoning(text))


def drop_reasoning(text: str) -> str:
    """Return the text after its leading reasoning blocks. A block that never closes leaves no answer."""
    trimmed = trim(text)
    if harmony.is_transcript(trimmed) and not _is_json(trimmed):
        return harmony.extract_answer(trimmed)
    position = _end_of_unopened_block(trimmed)
    while opening := LEADING_OPENING.match(trimmed, position):
        closing = _closing_pattern_for(opening).search(trimmed, opening.end())
        if not closing:
            return ""
        position = closing.end()
    if not position:
        return text
    return trim(RESPONSE_MARKER.sub("", trimmed[position:]))


def drop_later_reasoning(answer: str) -> str:
    """Remove reasoning blocks from inside an answer, for a grader that searches all of it."""
    if not OPENING_MARKER.search(answer) or _is_json(answer):
        return answer
    kept_parts = []
    position = 0
    while opening := OPENING_MARKER.search(answer, position):
        closing = _closing_pattern_for(opening).search(answer, opening.end())
        if not closing:
            break
        kept_parts.append(answer[position : opening.start()])
        position = closing.end()
    return "\n".join([*kept_parts, answer[position:]])


def _closing_pattern_for(opening: re.Match[str]) -> re.Pattern[str]:
    closing = f"</{opening['tag']}>" if opening["tag"] else CLOSINGS[opening["marker"].casefold()]
    return re.compile(re.escape(closing), ANY_CASE)


def _end_of_unopened_block(text: str) -> int:
    """Return where a reasoning block that has no opening marker ends, or 0 if there is no such block.

    Some chat templates put the opening marker in the prompt, so that only the closing one comes back.
    """
    closing = CLOSING_MARKER.search(text)
    if not closing or _is_json(text):
        return 0
    # A tag may have attributes, so only its start is looked for.
    opening = f"<{closing['tag']}".casefold() if closing["tag"] else OPENINGS[closing[0].casefold()]
    is_opened = opening in text[: closing.start()].casefold() or LEADING_OPENING.match(text)
    return 0 if is_opened else closing.end()


def _is_json(text: str) -> bool:
    """Whether the text is a JSON answer, in which any markers are only data."""
    return strict_json.parse_container(drop_fence(text)) is not None


def drop_fence(text: str) -> str:
    """Return the trimmed text, without a code fence that encloses all of it."""
    text = trim(text)
    opening = FENCE.match(text)
    if not opening:
        return text
    fence = opening[0]
    after_opening = text[opening.end() :]
    if not after_opening.endswith(fence):
        return text
    inside = after_opening.rstrip(fence[0])
    language = LANGUAGE_LINE.match(inside)
    content = trim(inside[language.end() :] if language else inside)
    if fence in content and strict_json.parse_container(content) is None:
        lines = inside.splitlines()
        if len(lines) == 1 or any(line.lstrip().startswith(fence) for line in lines):
            return text  # The first fence closed early: there are several.
    return content
