"""Demo models: simple rules that pick one of the options that the prompt lists, and see nothing but the prompt.

Options are lines such as `- SENTENCA: julgo procedente, juiz de direito`, or else a run of capitals such as
`ACORDAO, DESPACHO or OFICIO`. The models differ in how they weigh an option's words in the rest of the prompt.

Offered a tool of the chosen option's name, they call it first. Under a JSON schema, the option fills its first field.
"""

import json
import re
import time
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from curator_flask.messages import coded
from curator_flask.providers.json_fields import dig
from curator_flask.providers.types import Answer, Ending, ErrorKind, Failure, Request, ToolUse, Usage

CHARACTERS_PER_TOKEN = 4
LISTED_OPTION = re.compile(r"^[-*] ([^:\n]{1,60})(?::(.*))?$", re.MULTILINE)
INLINE_OPTIONS = re.compile(r"\b[A-ZÀ-Ý_]{2,40}(?:(?:, |,? o[ru] )[A-ZÀ-Ý_]{2,40})+\b")
CODE = re.compile(r"\b[A-Z]-\d+\b")
NO_OPTIONS = "A demo model can only choose among options that the instruction lists."


def count_names(phrases: list[str], lines: list[str]) -> float:
    """Looks only for the option's own name."""
    return count_cues(phrases[:1], lines)


def count_cues(phrases: list[str], lines: list[str]) -> float:
    """Also looks for the phrases that describe the option."""
    return sum(line.count(f" {phrase} ") for phrase in phrases for line in lines)


def weigh_layout(phrases: list[str], lines: list[str]) -> float:
    """Trusts a line that is mostly the phrase (a title, letterhead or signature) over a mention in passing."""
    return sum(len(phrase) / len(line) for phrase in phrases for line in lines if f" {phrase} " in line)


@dataclass(frozen=True)
class DemoModel:
    evidence: Callable[[list[str], list[str]], float]
    pause_s: float  # Stands in for a real model's latency, so that there is progress to watch.


MODELS = {
    "demo-small": DemoModel(count_names, 0.02),
    "demo-medium": DemoModel(count_cues, 0.04),
    "demo-large": DemoModel(weigh_layout, 0.07),
}


def ask(request: Request) -> Answer | Failure:
    model = MODELS.get(request.model)
    if model is None:
        return Failure(
            ErrorKind.UNKNOWN_MODEL, coded("demo_models", "The demo models are %(names)s.", names=", ".join(MODELS))
        )
    time.sleep(model.pause_s)
    prompt = f"{request.system}\n\n{request.prompt}" if request.system else request.prompt
    whole = choose(model, prompt)
    if not request.turns and (tool := next((each for each in request.tools or () if each["name"] == whole), None)):
        use = ToolUse(None, whole, json.dumps(_arguments(tool["parameters"], prompt)))
        usage = Usage(input=_tokens(prompt), output=_tokens(use.arguments))
        return Answer("", Ending.NORMAL, usage, request.model, tool_uses=(use,), said=whole)
    if fields := dig(request.json_schema, "properties"):
        whole = json.dumps({next(iter(fields)): whole}, ensure_ascii=False)
    text = whole[: request.max_output_tokens * CHARACTERS_PER_TOKEN] if request.max_output_tokens else whole
    usage = Usage(input=_tokens(prompt), output=_tokens(text))
    return Answer(text, Ending.NORMAL if text == whole else Ending.CUT_OFF, usage, request.model)


def choose(model: DemoModel, prompt: str) -> str:
    options = {name.strip(): [name, *cues.split(",")] for name, cues in LISTED_OPTION.findall(prompt)}
    document = LISTED_OPTION.sub("", prompt)
    if not options and (inline := INLINE_OPTIONS.search(prompt)):
        options = {name: [name] for name in re.findall(r"[A-ZÀ-Ý_]+", inline[0])}
        document = prompt.replace(inline[0], "", 1)
    lines = [f" {words} " for line in document.splitlines() if (words := _words(line))]

    def evidence(name: str) -> float:
        return model.evidence([words for phrase in options[name] if (words := _words(phrase))], lines)

    return max(options, key=evidence, default=NO_OPTIONS)


def _arguments(schema: dict[str, Any], prompt: str) -> dict[str, str]:
    """Each is the first code such as A-1042 in the prompt."""
    code = CODE.search(prompt)
    return dict.fromkeys(schema.get("required", ()), code[0] if code else "")


def _words(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", errors="ignore").decode().lower()
    return " ".join(re.findall("[a-z0-9]+", plain))


def _tokens(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1
