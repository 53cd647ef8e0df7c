"""Marks the sentences that are stored in English, and put into a reader's language when they are shown."""


def phrase(message: str, /, **values: object) -> str:
    """A `fault` or a `kind` is itself a phrase, a `cause` may open with one, and `text` may hold any sentences."""
    return message % values
