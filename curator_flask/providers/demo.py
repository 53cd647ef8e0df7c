"""Demo models: simple rules that pick one of the options that the prompt lists, and see nothing but the prompt.

Options are lines such as `- SENTENCA: julgo procedente, juiz de direito`, or else a run of capitals such as
`ACORDAO, DESPACHO or OFICIO`. The models differ in how they weigh an option's words in the rest of the prompt.

Offered a tool of the chosen option's name, they call it first. Under a JSON schema, the option fills its first field.
Where those lines name the fields of a JSON answer instead, `demo_fields` finds their values.
"""

import json
import re
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from curator_flask.messages import coded
from curator_flask.providers import demo_fields
from curator_flask.providers.json_fields import dig
from curator_flask.providers.types import Answer, Ending, ErrorKind, Failure, Request, ToolUse, Usage

CHARACTERS_PER_TOKEN = 4
# Matches a line such as "- SENTENCA: julgo procedente, juiz de direito". The groups are the name and the cues.
LISTED_OPTION = re.compile(r"^[-*] ([^:\n]{1,60})(?::(.*))?$", re.MULTILINE)
# Matches "ACORDAO, DESPACHO or OFICIO", with the English "or" or the Portuguese "ou".
INLINE_OPTIONS = re.compile(r"\b[A-ZÀ-Ý_]{2,40}(?:(?:, |,? o[ru] )[A-ZÀ-Ý_]{2,40})+\b")
# Matches an identifier such as "A-1042".
IDENTIFIER = re.compile(r"\b[A-Z]-\d+\b")
# Matches a line that asks for "these fields as JSON", in English or Portuguese.
ASKS_FOR_FIELDS = re.compile(r"^(?=.*\bJSON\b).*\b(?:fields|campos)\b", re.IGNORECASE | re.MULTILINE)
NO_OPTIONS = "A demo model can only choose among options that the instruction lists."


def count_names(phrases: list[str], lines: list[str]) -> float:
    """Count the mentions of the option's own name, which is its first phrase."""
    return count_cues(phrases[:1], lines)


def count_cues(phrases: list[str], lines: list[str]) -> float:
    """Count the mentions of the option's name and of the phrases that describe it."""
    return sum(line.count(f" {phrase} ") for phrase in phrases for line in lines)


def weigh_layout(phrases: list[str], lines: list[str]) -> float:
    """Weigh each mention by how much of its line it fills, so that a title, letterhead or signature counts for most."""
    return sum(len(phrase) / len(line) for phrase in phrases for line in lines if f" {phrase} " in line)


@dataclass(frozen=True)
class DemoModel:
    """A stand-in for a model, which needs no provider and no API key."""

    score_option: Callable[[list[str], list[str]], float]  # From an option's phrases and the document's lines.
    find_value: demo_fields.FindValue
    pause_s: float  # Stands in for a real model's latency, so that there is progress to watch.


MODELS = {
    "demo-small": DemoModel(count_names, demo_fields.by_first_cue, pause_s=0.02),
    "demo-medium": DemoModel(count_cues, demo_fields.by_any_cue, pause_s=0.04),
    "demo-large": DemoModel(weigh_layout, demo_fields.by_heading, pause_s=0.07),
}


def ask(request: Request) -> Answer | Failure:
    """Answer a request as the demo model that it names."""
    model = MODELS.get(request.model)
    if model is None:
        return Failure(
            ErrorKind.UNKNOWN_MODEL, coded("demo_models", "The demo models are %(names)s.", names=", ".join(MODELS))
        )
    time.sleep(model.pause_s)
    prompt = "\n\n".join(request.texts)
    option = choose(model, prompt)
    if not request.turns:
        for tool in request.tools or ():
            if tool["name"] == option:
                return _call_tool(tool, prompt, request.model)

    full_text = option
    properties = dig(request.json_schema, "properties")
    if cues_by_field := _list_fields(prompt, properties):
        values = demo_fields.extract(model.find_value, cues_by_field, LISTED_OPTION.sub("", prompt))
        full_text = json.dumps(values, ensure_ascii=False)
    elif properties:
        first_property = next(iter(properties))
        full_text = json.dumps({first_property: option}, ensure_ascii=False)
    text = full_text[: request.max_output_tokens * CHARACTERS_PER_TOKEN] if request.max_output_tokens else full_text
    return Answer(
        text=text,
        ending=Ending.NORMAL if text == full_text else Ending.CUT_OFF,
        usage=Usage(input=_estimate_tokens(prompt), output=_estimate_tokens(text)),
        served_model=request.model,
    )


def choose(model: DemoModel, prompt: str) -> str:
    """Return the option that the model scores highest, or NO_OPTIONS if the prompt lists none."""
    phrases_by_option = {name.strip(): [name, *cues.split(",")] for name, cues in LISTED_OPTION.findall(prompt)}
    document = LISTED_OPTION.sub("", prompt)
    if not phrases_by_option and (inline := INLINE_OPTIONS.search(prompt)):
        phrases_by_option = {name: [name] for name in re.findall(r"[A-ZÀ-Ý_]+", inline[0])}
        document = prompt.replace(inline[0], "", 1)
    # With a space at each end of a line, a search for " phrase " finds only whole words.
    lines = [f" {line} " for line in _normalise_all(document.splitlines())]

    def score(option: str) -> float:
        return model.score_option(_normalise_all(phrases_by_option[option]), lines)

    return max(phrases_by_option, key=score, default=NO_OPTIONS)


def _list_fields(prompt: str, properties: Any) -> dict[str, list[str]]:
    """Return the cues of each listed field, if the request has a schema of those fields or asks for JSON fields."""
    listed = {
        name.strip(): [cue.strip() for cue in cues.split(",") if cue.strip()] or [name.strip()]
        for name, cues in LISTED_OPTION.findall(prompt)
    }
    if isinstance(properties, dict):
        return {name: listed[name] for name in properties} if properties.keys() <= listed.keys() else {}
    return listed if ASKS_FOR_FIELDS.search(prompt) else {}


def _call_tool(tool: dict[str, Any], prompt: str, model_id: str) -> Answer:
    """Answer with a call of the tool. Each required argument is the first identifier in the prompt."""
    identifier = IDENTIFIER.search(prompt)
    arguments = dict.fromkeys(tool["parameters"].get("required", ()), identifier[0] if identifier else "")
    tool_use = ToolUse(id=None, name=tool["name"], arguments=json.dumps(arguments))
    usage = Usage(input=_estimate_tokens(prompt), output=_estimate_tokens(tool_use.arguments))
    return Answer(text="", usage=usage, served_model=model_id, tool_uses=(tool_use,), raw_turn=tool["name"])


def _normalise_all(texts: list[str]) -> list[str]:
    """Reduce each text to lower-case words without accents, and leave out those that have no words."""
    normalised = []
    for text in texts:
        ascii_text = unicodedata.normalize("NFKD", text).encode("ascii", errors="ignore").decode()
        if words := re.findall("[a-z0-9]+", ascii_text.lower()):
            normalised.append(" ".join(words))
    return normalised


def _estimate_tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1
