"""Recognises the cells of a case file that hold a conversation."""

from collections.abc import Iterator

from curator_flask.db.records import conversations
from curator_flask.errors import quote_names
from curator_flask.i18n.translate import _
from curator_flask.sheets import cells
from curator_flask.sheets.places import RowKind
from curator_flask.sheets.tables import Table


class ConversationReader:
    """Reads one file's inputs, and remembers what it left out of their messages."""

    def __init__(self, table: Table) -> None:
        self._is_sheet = table.row_kind == RowKind.ROW
        self._other_keys: dict[str, None] = {}  # An ordered set.

    def read(self, cell: str, text: str, is_extra: bool) -> str:
        """Return a cell's cleaned `text`, or the conversation that it spells. Raises ValueError for a faulty one.

        An extra input may never be sent, so there a list that cannot be kept whole stays a text.
        """
        messages = conversations.find_messages(text) if self._is_sheet or isinstance(cell, cells.MessagesCell) else None
        if messages is None:
            return text
        try:
            conversation = conversations.make_conversation(messages)
        except ValueError:
            if is_extra:
                return text
            raise
        other_keys = conversations.list_other_keys(messages)
        if is_extra and other_keys:
            return text
        self._other_keys |= dict.fromkeys(other_keys)
        return conversation

    def describe_omissions(self) -> Iterator[str]:
        if self._other_keys:
            yield _(
                "A conversation keeps only each message's role and content, so these are left out: %(names)s.",
                names=quote_names(self._other_keys),
            )
