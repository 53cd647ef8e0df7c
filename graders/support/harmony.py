"""Reads the channels of a gpt-oss reply, which some servers pass on as text.

Each message is a header, `<|message|>` and its content. The channel `analysis` is reasoning, and `final` is the answer.
A header with `to=` is a tool call.
"""

import re

from graders.support.text import trim

MESSAGE_MARKER = "<|message|>"
# The tokens that start or end a message.
BOUNDARY = re.compile(r"<\|(?:start|end|return|call)\|>")
# A server that drops special tokens leaves `analysisSome reasoning.assistantfinalThe answer`.
BARE_FINAL = "assistantfinal"
MAX_HEADER_CHARACTERS = 200


def is_transcript(text: str) -> bool:
    """Whether the text has gpt-oss channels in it, with or without their special tokens."""
    if "<|channel|>" in text and MESSAGE_MARKER in text:
        return True
    return text.startswith("analysis") and BARE_FINAL in text


def extract_answer(transcript: str) -> str:
    """Return the final channel, with any tool calls as they were written, so that the gates can read them."""
    if MESSAGE_MARKER not in transcript:
        return trim(transcript.rpartition(BARE_FINAL)[2])
    calls = []
    finals = []
    comments = []
    for message in BOUNDARY.split(transcript):
        before, _marker, content = message.rpartition(MESSAGE_MARKER)
        # If an end marker is missing, `before` still holds the message before this one.
        header = before[-MAX_HEADER_CHARACTERS:].rpartition(MESSAGE_MARKER)[2]
        channel = header.rpartition("<|channel|>")[2].strip()
        if re.search(r"(?:^|\s)to=", header):
            calls.append(header + MESSAGE_MARKER + content)
        elif channel.startswith("final"):
            finals.append(content)
        elif channel.startswith("commentary"):
            comments.append(content)
    return trim("\n".join(calls + (finals or comments)))
