"""Writes a case's values in place of the placeholders in a step's texts."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from curator_flask.db.records.conversations import Conversation
from curator_flask.documents import sending
from curator_flask.documents.store import LoadedInputs
from curator_flask.interpreters import dialogue
from curator_flask.names import fold
from curator_flask.providers.catalogue import SendDocuments
from curator_flask.providers.types import Attachment

# Matches "{{name}}" or "{{ name }}". Group 1 is what is between the braces.
PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")


class Filler:
    """Writes a case's values into one prompt, and notes the documents that it meets on the way."""

    def __init__(self, values: LoadedInputs) -> None:
        self._values = {fold(name): (name, value) for name, value in values.items()}
        # Each dict is an ordered set.
        self.attachments: dict[Attachment, None] = {}
        self.scans: dict[str, None] = {}
        # What stands for the conversation that goes as turns, by its folded name.
        self._questions: dict[str, str] = {}

    @contextmanager
    def taking_turns(self, names: Iterable[str]) -> Iterator[dialogue.Turns]:
        """Yield the turns of the one conversation among these names. Meanwhile, it is written as its last message.

        A request can continue only one, so where there are several, each stays a transcript.
        """
        values = {fold(name): self._values.get(fold(name), ("", ""))[1] for name in names}
        conversations = {name: value for name, value in values.items() if isinstance(value, Conversation)}
        turns = dialogue.Turns()
        if len(conversations) == 1:
            [(name, conversation)] = conversations.items()
            turns = dialogue.split(conversation)
            self._questions = {name: turns.question}
        yield turns
        self._questions = {}

    def is_sent_as_turns(self, name: str) -> bool:
        return fold(name) in self._questions

    def has(self, name: str) -> bool:
        _own_name, value = self._values.get(fold(name), ("", ""))
        return bool(value)

    def fill(self, template: str, send_documents: SendDocuments) -> str:
        # One pass with a function: what it returns is neither scanned again nor read for escapes.
        return PLACEHOLDER.sub(lambda match: self.write(match[1], send_documents), template)

    def write(self, name: str, send_documents: SendDocuments) -> str:
        """Return the text that stands for a value: itself, a transcript, a document's text, or a marker."""
        own_name, value = self._values.get(fold(name), ("", ""))
        if isinstance(value, Conversation):
            return self._questions.get(fold(name), dialogue.write_transcript(value.messages))
        if isinstance(value, str):
            return value
        if attachment := sending.attach(own_name, value, send_documents):
            self.attachments[attachment] = None
            return attachment.marker
        if value.is_scan:
            self.scans[own_name] = None
        return value.text
