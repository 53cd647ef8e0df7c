"""Builds a step's prompt, and checks and renames its placeholders.

A step *places* an input or an earlier answer by naming it in a placeholder, such as {{document}}. References never come
near this module, so no model can receive one.

A conversation's earlier messages go before the prompt as real turns. Its placeholder stands for the user's last one.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from curator_flask.db.records.conversations import SYSTEM, USER, Conversation
from curator_flask.db.records.open_ended import RequestParameters
from curator_flask.documents.formats import Document
from curator_flask.documents.store import LoadedInputs
from curator_flask.errors import InputError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.interpreters import dialogue, endpoint_bodies, tools
from curator_flask.interpreters.definitions import Definition, StepDefinition
from curator_flask.interpreters.filler import PLACEHOLDER as PLACEHOLDER
from curator_flask.interpreters.filler import Filler
from curator_flask.names import fold
from curator_flask.providers.attachments import request_fields
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.endpoints.setups import find_setup
from curator_flask.providers.types import Attachment, ChatMessage, Request


@dataclass(frozen=True)
class Prompt:
    """A step's texts, with their placeholders filled in for one case."""

    text: str
    system: str | None
    # What each tool gives back, by the tool's name.
    tool_results: dict[str, str]
    # The documents that go with it as PDFs or images. The text has a marker in place of each.
    attachments: tuple[Attachment, ...] = ()
    # The inputs that had to go as text, and are scans. Such a prompt lacks part of its case, and must not be sent.
    scans: tuple[str, ...] = ()
    # The earlier messages of its conversation, if it has one.
    history: tuple[ChatMessage, ...] = ()
    # The inputs that may reach a model and the steps' answers, by name, for an endpoint's body. One may be blank.
    values: LoadedInputs = field(default_factory=dict, repr=False, compare=False)
    # What an endpoint is sent in place of all the above. `as_sent` sets it.
    body: dict[str, Any] | None = None

    @property
    def messages(self) -> list[ChatMessage]:
        """The earlier messages, and the prompt as the user's."""
        return [*self.history, ChatMessage(role=USER, content=self.text)] if self.text else [*self.history]

    @property
    def transcript(self) -> str:
        """The prompt, with any earlier messages written out before it."""
        return dialogue.write_transcript(self.messages) if self.history else self.text

    @property
    def whole(self) -> str:
        """The system text, any earlier messages and the prompt as one text."""
        return "\n\n".join(filter(None, (self.system, self.transcript)))

    @property
    def asks_nothing(self) -> bool:
        """Whether it ends on the assistant's turn. Some providers refuse that, and others continue the turn."""
        return bool(self.history) and not self.text


def build(
    definition: Definition,
    inputs: LoadedInputs,
    answers: Sequence[str],
    sent_extras: Sequence[str] = (),
    send_documents: SendDocuments = SendDocuments.AUTO,
) -> Prompt:
    """Return the prompt of the step that follows `answers`, which are those of the steps before it.

    Unless the step is `placed_only`, what it does not place is appended under its name.
    """
    step = definition.steps[len(answers)]
    earlier_answers = dict(zip(definition.step_names, answers, strict=False))
    filler = Filler({**inputs, **earlier_answers})

    appended = []
    if not step.placed_only:
        placed = placed_names([step])
        filled_inputs = [name for name in (*definition.input_names, *sent_extras) if filler.has(name)]
        appended = [name for name in (*filled_inputs, *earlier_answers) if fold(name) not in placed]

    system = None if step.system is None else filler.fill(step.system, send_documents)
    with filler.taking_turns([*PLACEHOLDER.findall(step.instruction), *appended]) as turns:
        parts = [filler.fill(step.instruction, send_documents)]
        for name in appended:
            written = filler.write(name, send_documents)
            if written or not filler.is_sent_as_turns(name):
                parts.append(f"{name}:\n{written}")
    text = "\n\n".join(parts)
    tool_results = {tool.name: filler.fill(tool.result, SendDocuments.TEXT) for tool in step.tools}
    return Prompt(
        text=text.strip() if turns.history and not turns.question else text,
        system="\n\n".join(filter(None, (system, turns.system))) or system,
        tool_results=tool_results,
        attachments=tuple(filler.attachments),
        scans=tuple(filler.scans),
        history=turns.history,
        values=_list_sendable_values(definition, inputs, sent_extras) | earlier_answers,
    )


def _list_sendable_values(
    definition: Definition, inputs: LoadedInputs, sent_extras: Sequence[str]
) -> dict[str, str | Document]:
    """Return the case's inputs that may reach a model, with a blank for each that it lacks and for each step."""
    names = sent_names(definition, sent_extras)
    blanks = dict.fromkeys([*sorted(names), *map(fold, definition.step_names)], "")
    return {**blanks, **{name: value for name, value in inputs.items() if fold(name) in names}}


def start_tool_loop(step: StepDefinition, prompt: Prompt, model: str, parameters: RequestParameters) -> tools.ToolLoop:
    """Return a step's conversation with a model, before its first request. A step without tools has one turn."""
    if setup := find_setup(parameters):  # An endpoint runs its own tools.
        filled = setup._replace(body=endpoint_bodies.fill(setup.body, list_body_values(prompt)))
        return tools.ToolLoop(Request(model, prompt.text, endpoint_setup=filled), results={}, max_turns=1)
    request = Request(
        model,
        prompt.text,
        prompt.system,
        tools=tools.describe_for_request(step.tools),
        attachments=prompt.attachments or None,
        history=prompt.history or None,
        **request_fields(parameters),
    )
    return tools.ToolLoop(request, prompt.tool_results, step.max_turns)


def as_sent(prompt: Prompt, parameters: RequestParameters) -> Prompt:
    """Return a prompt for showing, with the body that it becomes if the model is an endpoint."""
    setup = find_setup(parameters)
    return replace(prompt, body=endpoint_bodies.fill(setup.body, list_body_values(prompt))) if setup else prompt


def list_body_values(prompt: Prompt) -> endpoint_bodies.Values:
    """Return what an endpoint's body can place. An input or a step may take the name "messages", but not the others."""
    system_messages = [ChatMessage(role=SYSTEM, content=prompt.system)] if prompt.system else []
    return {
        endpoint_bodies.MESSAGES: Conversation.from_json([*system_messages, *prompt.messages]),
        **{fold(name): value for name, value in prompt.values.items()},
        endpoint_bodies.PROMPT: prompt.transcript,
        endpoint_bodies.SYSTEM: prompt.system or "",
    }


def placeholders(step: StepDefinition) -> list[str]:
    """Return the names in a step's placeholders, in order.

    An input that a tool gives back counts as placed, so the model has to ask for it.
    """
    return [name.strip() for template in _templates(step) for name in PLACEHOLDER.findall(template)]


def _templates(step: StepDefinition) -> list[str]:
    """Return the step's texts that may have placeholders."""
    return [step.system or "", step.instruction, *(tool.result for tool in step.tools)]


def placed_names(steps: Iterable[StepDefinition]) -> set[str]:
    """Return the names that any of the steps places, folded for comparing."""
    return {fold(name) for step in steps for name in placeholders(step)}


def find_opening(step: StepDefinition, has_attachments: bool) -> str:
    """Return what a step sends up to the first thing that is particular to a case. Attachments go before the text."""
    opening = f"{step.tools}\0{step.system or ''}\0{'' if has_attachments else step.instruction}"
    first_placeholder = PLACEHOLDER.search(opening, len(str(step.tools)))
    return opening[: first_placeholder.end()] if first_placeholder else opening


def list_received_steps(definition: Definition, index: int) -> list[int]:
    """Return the indexes of the earlier steps whose answers go into the prompt of the step at `index`."""
    step = definition.steps[index]
    placed = placed_names([step])
    earlier_names = enumerate(definition.step_names[:index])
    return [earlier for earlier, name in earlier_names if not step.placed_only or fold(name) in placed]


def sent_names(definition: Definition, sent_extras: Iterable[str]) -> set[str]:
    """Return the folded names of all that can reach a model: the inputs, `sent_extras`, and whatever a step places."""
    return placed_names(definition.steps) | set(map(fold, (*definition.input_names, *sent_extras)))


def sent_extra_names(definition: Definition, sent_extras: Iterable[str]) -> set[str]:
    """Return the folded names under which a case's extra input can reach a model.

    They include the inputs' names and keys, as an input that is newer than a case takes the case's extra of that name.
    """
    input_keys = {fold(variable.key) for variable in definition.inputs}
    return (sent_names(definition, sent_extras) | input_keys) - set(map(fold, definition.step_names))


def check_placeholders(definition: Definition, extras: Collection[str]) -> None:
    """Refuse a placeholder that names no input, extra input or earlier step."""
    for index in range(len(definition.steps)):
        if problem := find_unknown_placeholder(definition, index, extras):
            raise InputError(problem)


def find_unknown_placeholder(definition: Definition, index: int, extras: Collection[str]) -> str | None:
    """Return a message about the first placeholder that the step at `index` cannot fill, or None if it can fill all."""
    unanswered_steps = {fold(step_name) for step_name in definition.step_names[index:]}
    available_names = list(dict.fromkeys([*definition.input_names, *definition.step_names[:index], *extras]))
    for name in placeholders(definition.steps[index]):
        values = {
            "step": definition.step_names[index],
            "name": quote_names([name])[1:-1],  # As a message shows it, but without the quotation marks.
            "known": quote_names(available_names),
        }
        if fold(name) in unanswered_steps:
            message = _(
                'The step "%(step)s" uses {{%(name)s}}, but that step has not answered yet. Use only inputs and '
                "earlier steps.",
                **values,
            )
        elif fold(name) not in map(fold, available_names):
            message = _('The step "%(step)s" uses {{%(name)s}}, but no input or earlier step has that name.', **values)
        else:
            continue
        return f"{message} " + _("It can use %(known)s.", **values)
    return None


def rename_placeholders(old: Definition, new: Definition) -> Definition:
    """Return `new` with the placeholders of each renamed input or step changed to its new name.

    In a text that was edited too, a name that is still in use stays, as its author may mean what has that name now.
    """
    new_names = _find_renames(old, new)
    names_in_use = set(map(fold, (*new.input_names, *new.step_names)))
    old_templates = {(step.key, template) for step in old.steps for template in _templates(step)}

    def rewrite(step_key: str, template: str) -> str:
        was_edited = (step_key, template) not in old_templates

        def rename(placeholder: re.Match[str]) -> str:
            name = fold(placeholder[1])
            if name not in new_names or (was_edited and name in names_in_use):
                return placeholder[0]
            return "{{" + new_names[name] + "}}"

        return PLACEHOLDER.sub(rename, template)

    steps = [
        replace(
            step,
            instruction=rewrite(step.key, step.instruction),
            system=None if step.system is None else rewrite(step.key, step.system),
            tools=[replace(tool, result=rewrite(step.key, tool.result)) for tool in step.tools],
        )
        for step in new.steps
    ]
    return Definition(new.inputs, tuple(steps))


def _find_renames(old: Definition, new: Definition) -> dict[str, str]:
    """Return the new name of each input and step that was renamed, by its old name folded."""
    new_names = _names_by_key(new)
    renames = {}
    for key, old_name in _names_by_key(old).items():
        if key in new_names and fold(old_name) != fold(new_names[key]):
            renames[fold(old_name)] = new_names[key]
    return renames


def _names_by_key(definition: Definition) -> dict[str, str]:
    """Return the names of the inputs and steps. Each key has a prefix, since an input's could equal a step's."""
    input_names = {f"input:{variable.key}": variable.name for variable in definition.inputs}
    step_names = {f"step:{key}": step_name for step_name, key in definition.step_keys_by_name.items()}
    return input_names | step_names
