"""Prepares the earlier messages of a conversation for the protocols that want the user to speak first."""

from curator_flask.providers.types import ChatMessage, Request

OPENING = ChatMessage(role="user", content="[The conversation begins.]")


def opened_by_user(request: Request) -> list[ChatMessage]:
    """Return a request's earlier messages. If the assistant spoke first, as with a greeting, a line goes before."""
    messages = list(request.history or ())
    return [OPENING, *messages] if messages and messages[0]["role"] != "user" else messages
