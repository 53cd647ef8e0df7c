"""Messages that are made now and translated later, such as the reason of a grade.

A result is read by people of either language and by scripts, so it cannot be stored in one reader's words. A message
is stored as its English text, its code and its parameters, and `i18n` finds each reader's wording by the code.
"""

from collections.abc import Callable, Iterable
from typing import Any, Self

# A list of texts stands for its sentences, one after another.
Parameter = str | list[str]
# The codes of the two kinds of message that have no wording of their own. See `join_sentences` and `figure`.
SENTENCES = "sentences"
FIGURE = "figure"


class Message(str):
    """English text that remembers the code and the parameters that it was made from."""

    code: str
    params: dict[str, Parameter]

    @classmethod
    def make(cls, text: str, code: str, params: dict[str, Parameter]) -> Self:
        message = cls(text)
        message.code = code
        message.params = params
        return message

    def __str__(self) -> Self:
        """Stay a message in `str()`, which is how an exception gives its text."""
        return self


def coded(code: str, english: str, /, **params: object) -> Message:
    """Make a message. Its wording may change freely, but new parameters need a new code, as old rows lack them."""
    texts: dict[str, Parameter] = {name: str(value) for name, value in params.items()}
    return Message.make(english % texts, code, texts)


def join_sentences(sentences: Iterable[str]) -> str:
    """Put sentences one after another, so that each can still be translated."""
    parts = [sentence for sentence in sentences if sentence]
    if len(parts) == 1:
        return parts[0]
    return Message.make(" ".join(parts), SENTENCES, {"parts": parts})


def figure(value: object) -> Message:
    """Mark text whose decimal points are to be shown with the reader's decimal mark."""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    return Message.make(text, FIGURE, {})


def code_of(text: str | None) -> str | None:
    """Return the code of a message, or None for any other text."""
    return text.code if isinstance(text, Message) else None


def edited(text: str, edit: Callable[[str], str]) -> str:
    """Apply an edit to a text. In a message it is applied to each parameter too, so that every language gets it."""
    if not isinstance(text, Message):
        return edit(text)
    english = edit(text[:])  # The slice is a plain `str`.
    params: dict[str, Parameter] = {}
    for name, value in text.params.items():
        if isinstance(value, list):
            params[name] = [edited(part, edit) for part in _take_sentences(value, len(english))]
        else:
            params[name] = edited(value, edit)
    return Message.make(english, text.code, params)


def _take_sentences(sentences: list[str], length: int) -> Iterable[str]:
    """Yield the sentences that start within the first `length` characters, which are all that a cut text has left."""
    start = 0
    for sentence in sentences:
        if start >= length:
            return
        yield sentence
        start += len(" ".join(sentence.split())) + 1


def to_json(text: Parameter | None) -> Any:
    """Return the form in which a text is stored: an object for a message, and a plain string for any other."""
    if isinstance(text, list):
        return [to_json(part) for part in text]
    if not isinstance(text, Message):
        return text
    return {"code": text.code, "params": {name: to_json(value) for name, value in text.params.items()}, "text": text}


def from_json(stored: Any) -> Any:
    """Rebuild the text, message or list that `to_json` stored."""
    if isinstance(stored, list):
        return [from_json(part) for part in stored]
    if not isinstance(stored, dict):
        return stored
    params = {name: from_json(value) for name, value in stored["params"].items()}
    return Message.make(stored["text"], stored["code"], params)
