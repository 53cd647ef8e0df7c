"""The field for one input of a case, in which a JSON list of messages is a conversation."""

from typing import Any

from wtforms.validators import StopValidation

from curator_flask.db.records import conversations
from curator_flask.db.records.conversations import Conversation
from curator_flask.errors import FieldError, quote_names
from curator_flask.i18n.translate import _
from curator_flask.web.forms.base import Text, normalize_newlines


class InputText(Text):
    """A text, or a conversation as JSON.

    `original` is what the case has. A stored text that only looks like a conversation stays a text.
    """

    def __init__(self, label: str, original: str = "", **options: Any) -> None:
        self.original = original
        self._shown = original.to_lines() if isinstance(original, Conversation) else original
        super().__init__(label, default=self._shown, **options)

    def pre_validate(self, form: Any) -> None:
        super().pre_validate(form)
        try:
            self.read_input()
        except FieldError as problem:
            raise StopValidation(str(problem)) from None

    def read_input(self) -> str:
        """Return the input to store or to send. Raises FieldError for a faulty conversation."""
        text = self.data or ""
        if text == normalize_newlines(self._shown):  # Untouched, it keeps its own line breaks.
            return self.original
        if conversations.resembles_one(self.original):
            return text
        if (messages := conversations.find_messages(text)) is not None:
            return self._make_conversation(messages)
        was_a_conversation = isinstance(self.original, Conversation) and text.startswith(("[", "{"))
        if was_a_conversation or conversations.resembles_one(text):
            message = _("This is not a JSON list of messages. Check its quotes, commas and brackets.")
            raise FieldError(self.name, message)
        return text

    def _make_conversation(self, messages: list[Any]) -> str:
        try:
            conversation = conversations.make_conversation(messages)
        except ValueError as problem:
            raise FieldError(self.name, str(problem)) from None
        if other_keys := conversations.list_other_keys(messages):
            message = _('A message has only "role" and "content". Remove %(names)s.', names=quote_names(other_keys))
            raise FieldError(self.name, message)
        return conversation
