"""The codes by which providers say that a model failed at its task, or that a content filter blocked it.

Either is a wrong answer, and is never tried again. Some providers report it as a finish reason and others as an HTTP
error, and gateways pass on each other's codes, so every protocol reads these same tables.
"""

import re

from curator_flask.providers.types import Ending

MODEL_FAILURE_CODES = (
    # Gemini's finish reasons.
    "malformed_function_call",
    "malformed_response",
    "too_many_tool_calls",
    "unexpected_tool_call",
    # Groq's error codes.
    "json_validate_failed",
    "output_parse_failed",
    "tool_use_failed",
    # Anthropic's stop reason.
    "schema_enforcement_failed",
    # OpenAI's reason for an incomplete response.
    "reasoning_deadline_exceeded",
)
REFUSAL_CODES = (
    # OpenAI's and Azure's.
    "bio_policy",
    "content_filter",
    "content_policy_violation",
    "cyber_policy",
    "image_content_policy_violation",
    "invalid_prompt",
    "misalignment_policy_violation",
    # Gemini's finish reasons.
    "blocklist",
    "escalation",
    "language",
    "model_armor",
    "prohibited_content",
    "recitation",
    "safety",
    "spii",
    # Anthropic's stop reason.
    "refusal",
)
# Anthropic's, DeepSeek's and xAI's filters have no code. An error can quote a document, so only its start counts.
REFUSAL_MESSAGES = re.compile(
    r"output blocked by content filtering policy|content exists risk|content violates (usage|safety) guidelines",
    re.IGNORECASE,
)
# Azure's documentation says that it charges for a request that its filter blocks, though it reports no tokens.
BILLED_REFUSAL_CODES = ("content_filter",)

_ENDINGS = dict.fromkeys(MODEL_FAILURE_CODES, Ending.FAILED) | dict.fromkeys(REFUSAL_CODES, Ending.REFUSED)


def find_ending(*codes: str | None) -> Ending | None:
    """Return the ending that the first listed code stands for, or None if none of them is listed."""
    for code in filter(None, codes):
        # Gemini's Chat endpoint puts a category first: "function_call_filter: MALFORMED_FUNCTION_CALL".
        for part in code.lower().split(":"):
            if part.strip() in _ENDINGS:
                return _ENDINGS[part.strip()]
    return None
