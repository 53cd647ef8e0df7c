"""Checks a step's tools, and runs its loop of tool calls and results.

Nothing is executed: each tool has a scripted result, and the loop has a limit of turns.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import takewhile
from typing import Any, TypedDict

from curator_flask.db.records.interpreters import Tool
from curator_flask.db.records.turns import StoredToolUse, ToolTurn, TranscriptCall, TranscriptEntry
from curator_flask.errors import FieldError
from curator_flask.i18n.translate import _, translate_message
from curator_flask.messages import coded
from curator_flask.providers.types import Answer, Ending, Request, ToolUse
from graders import GraderError, Submission, ToolCall
from graders.support.json.schemas import Schema
from graders.support.unwrapping import drop_reasoning

DEFAULT_MAX_TURNS = 5
MAX_TURNS = 20
# An answer that needs more parts than this is taken to be cut off.
MAX_PARTS = 10
MAX_TOOLS = 32
# Further tool calls in the same turn get an error as their result.
MAX_CALLS_IN_A_TURN = 50
# A transcript keeps this much of each result. The model gets all of it.
KEPT_RESULT_CHARACTERS = 5000
DEFAULT_RESULT = "OK"
# The JSON schema of a tool that takes no arguments.
NO_ARGUMENTS = {"type": "object", "properties": {}}
# Matches the names that all four protocols accept, such as "get_order".
TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
# The endings that make an answer wrong whatever its grader, each with the reason that is stored.
WRONG_ENDINGS: dict[str | None, str] = {
    Ending.FAILED: coded("model_failed", "The provider says that the model failed to produce a usable answer."),
    Ending.REFUSED: coded("model_refused", "The model refused, or a content filter blocked it."),
}


class ToolResult(TypedDict):
    """What is sent back for one use of a tool, as `Request.turns` holds it."""

    id: str | None
    name: str
    result: str


def check(tools: Sequence[Tool]) -> None:
    """Refuse tools that a provider would not accept. The `FieldError` names the field of `Tool` that is at fault."""
    if len(tools) > MAX_TOOLS:
        raise FieldError("name", _("A step has at most %(limit)s tools.", limit=MAX_TOOLS))
    for index, tool in enumerate(tools):
        name = tool.name
        if not TOOL_NAME.fullmatch(name):
            message = _(
                'The tool "%(name)s" needs a name of up to 64 plain letters, digits, _ or -, such as get_order.',
                name=name,
            )
            raise FieldError("name", message)
        if any(earlier.name == name for earlier in tools[:index]):
            raise FieldError("name", _('Two tools are named "%(name)s".', name=name))
        try:
            Schema(tool.json_schema)
        except GraderError as problem:
            raise FieldError(
                "json_schema", _('The tool "%(name)s": %(cause)s', name=name, cause=translate_message(problem))
            ) from None
        if tool.json_schema.get("type") != "object":
            raise FieldError("json_schema", _('The schema of the tool "%(name)s" needs "type": "object".', name=name))


def describe_for_request(tools: Iterable[Tool]) -> list[dict[str, Any]] | None:
    """Return the tools as `Request.tools` holds them, without their results. Return None if there are none."""
    described = []
    for tool in tools:
        description = {"description": tool.description} if tool.description else {}
        described.append({"name": tool.name, **description, "parameters": tool.json_schema})
    return described or None


def list_tool_calls(transcript: Iterable[TranscriptEntry] | None) -> tuple[ToolCall, ...]:
    """Return every tool call in a step's transcript, in order, as graders take them."""
    return tuple(ToolCall(**call) for turn in transcript or () for call in turn["calls"])


def build_submission(
    reference: str, raw_answer: str, transcript: Sequence[TranscriptEntry] | None, ending: str | None = None
) -> Submission:
    """Build what a grader is given for a step. Whoever grades it must pass its ending, which can make it wrong."""
    failure = WRONG_ENDINGS.get(ending, "")
    if not transcript:
        return Submission(reference, raw_answer, failure=failure)
    turn_texts = [drop_reasoning(turn["text"]) for turn in transcript]
    commentary = tuple(text for text in turn_texts if text)
    return Submission(reference, raw_answer, list_tool_calls(transcript), commentary=commentary, failure=failure)


@dataclass
class ToolLoop:
    """One step's conversation with a model, which goes on for as long as the model calls tools.

    A provider may also send a long reply in parts, each of which takes a request.
    """

    first_request: Request
    # Each tool's scripted result, by the tool's name.
    results: Mapping[str, str]
    max_turns: int
    # The model's replies so far that called tools, and the earlier parts of any reply.
    turns: list[ToolTurn] = field(default_factory=list)

    def request(self) -> Request:
        """Return the next request to send: the first one, with every turn so far and its tools' results."""
        if not self.turns:
            return self.first_request
        turns = [{"said": json.loads(turn["said"]), "results": self._results_for(turn)} for turn in self._whole_turns()]
        return replace(self.first_request, turns=turns or None, continuations=self._open_tokens() or None)

    def catch_up(self, saved: Mapping[str, ToolTurn]) -> None:
        """Replay the turns that are paid for already. `saved` has each by the hash of the request that it answered."""
        while saved and (turn := saved.get(self.request().digest())):
            self.turns.append(turn)

    def with_earlier_parts(self, answer: Answer) -> Answer:
        """Return the model's reply so far, of which this answer is the latest part."""
        parts = self._open_parts()
        if not parts:
            return answer
        earlier = parts[-1]  # Each part is kept with all those before it.
        return replace(
            answer,
            text=earlier["text"] + answer.text,
            tool_uses=(*(ToolUse(**use) for use in earlier["uses"]), *answer.tool_uses),
            raw_turn=[*json.loads(earlier["said"]), *(answer.raw_turn or ())],
        )

    def needs_another_turn(self, answer: Answer) -> bool:
        """Return whether another request follows this answer: it is a part or called tools, and the limit allows it."""
        if answer.continuation:
            return len(self._open_parts()) + 1 < MAX_PARTS
        return self._wants_results(answer) and len(self._whole_turns()) + 1 < self.max_turns

    def add_turn(self, answer: Answer, seconds: float | None) -> ToolTurn:
        """Add an answer after which another request follows, and return it as it is saved with its call."""
        turn = ToolTurn(
            text=answer.text,
            said=json.dumps(answer.raw_turn),
            uses=[_stored_use(use) for use in answer.tool_uses],
            seconds=seconds,
            usage=asdict(answer.usage) if answer.usage else None,
        )
        if answer.continuation:
            turn["continuation"] = answer.continuation
        self.turns.append(turn)
        return turn

    def ending(self, last: Answer) -> Ending:
        """Return how the step ended, given its last answer. One that still waits for results ran out of turns."""
        return Ending.OUT_OF_TURNS if self._wants_results(last) else last.ending

    def transcript(self, last: Answer | None = None) -> list[TranscriptEntry] | None:
        """Return the turns as a step's result keeps them. Calls in the `last` turn were made too, but got no result."""
        if last is None and not self._whole_turns():
            return None
        entries = [self._to_entry(turn) for turn in self.turns]
        # A model that was offered no tools has called none. An endpoint has its own.
        if last and last.tool_uses and (self.results or self.first_request.endpoint_setup):
            calls = [_transcript_call(_stored_use(use), "") for use in last.tool_uses]
            entries.append(TranscriptEntry(text="", seconds=0, usage=None, calls=calls))
        return entries or None

    def _to_entry(self, turn: ToolTurn) -> TranscriptEntry:
        if "continuation" in turn:  # What it said is in the reply's later parts too.
            return TranscriptEntry(text="", seconds=turn["seconds"], usage=turn["usage"], calls=[])
        uses_and_results = zip(turn["uses"], self._results_for(turn), strict=True)
        calls = [_transcript_call(use, sent["result"]) for use, sent in uses_and_results]
        return TranscriptEntry(text=turn["text"], seconds=turn["seconds"], usage=turn["usage"], calls=calls)

    def _whole_turns(self) -> list[ToolTurn]:
        return [turn for turn in self.turns if "continuation" not in turn]

    def _open_parts(self) -> list[ToolTurn]:
        """Return the parts so far of a reply that has not ended."""
        return list(takewhile(lambda turn: "continuation" in turn, reversed(self.turns)))[::-1]

    def _open_tokens(self) -> list[str]:
        return [part["continuation"] for part in self._open_parts()]

    def _wants_results(self, answer: Answer) -> bool:
        return bool(self.results and answer.tool_uses) and answer.ending == Ending.NORMAL

    def _results_for(self, turn: ToolTurn) -> list[ToolResult]:
        """Return what is sent back for each of a turn's tool calls."""
        tool_results = []
        for index, use in enumerate(turn["uses"]):
            if index >= MAX_CALLS_IN_A_TURN:
                result = "Error: too many calls in one turn."
            else:
                result = self.results.get(use["name"], f"Error: there is no tool named {use['name']}.")
            tool_results.append(ToolResult(id=use["id"], name=use["name"], result=result))
        return tool_results


def _stored_use(use: ToolUse) -> StoredToolUse:
    return StoredToolUse(id=use.id, name=use.name, arguments=use.arguments)


def _transcript_call(use: StoredToolUse, result: str) -> TranscriptCall:
    kept = result if len(result) <= KEPT_RESULT_CHARACTERS else f"{result[:KEPT_RESULT_CHARACTERS]}…"
    return {"name": use["name"], "arguments": use["arguments"], "result": kept}
