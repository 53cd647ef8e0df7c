"""Makes the key under which an answer can stand in for a call.

It covers the provider, the address and the exact body of the request. It covers the trial's number too, or repeats
would share one answer and make every model look consistent.
"""

import hashlib
import json
from collections.abc import Sequence

from curator_flask.interpreters.tools import ToolLoop
from curator_flask.providers import client
from curator_flask.providers.types import Endpoint, Request

# 128 bits make a collision unthinkable, and keep the index of a million calls small.
KEY_BYTES = 16


def for_step(endpoint: Endpoint, tool_loop: ToolLoop, trial: int) -> str | None:
    """Return the key that all of a step's calls have. With tools, it covers what they give back, and how often."""
    tool_script = [sorted(tool_loop.results.items()), tool_loop.max_turns] if tool_loop.results else []
    return _make_key(endpoint, tool_loop.first_request, [trial, *tool_script])


def for_judge(endpoint: Endpoint, request: Request, trial: int) -> str | None:
    return _make_key(endpoint, request, [trial, "judge"])


def _make_key(endpoint: Endpoint, request: Request, further: Sequence[object]) -> str | None:
    """Return the key, or None for a request that cannot be built. Sending that one records the error."""
    try:
        text = json.dumps([client.describe_call(endpoint, request), further])
    except Exception:
        return None
    return hashlib.sha256(text.encode()).digest()[:KEY_BYTES].hex()
