"""What the protocols share about documents: a model's setting, the order of the parts, and what they cost."""

import base64
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from curator_flask.providers.catalogue import HTTP, PROVIDERS, DocumentLimits, SendDocuments
from curator_flask.providers.endpoints.setups import ENDPOINT
from curator_flask.providers.types import Attachment, Endpoint, FilePart, Request

# It is stored among a model's parameters, but is no field of a request.
SEND_DOCUMENTS = "send_documents"
# Two protocols demand a name for a PDF. Its real one often gives the answer away.
PDF_NAME = "document.pdf"
# Anthropic takes sides of 8,000 pixels, or of 2,000 in a request with over 20 images. No provider takes less.
MAX_SIDE = 8000
MAX_SIDE_OF_MANY = 2000
MANY_IMAGES = 20
# Anthropic counts a token for each square of 28 pixels, and OpenAI of 32. Gemini has a flat rate.
PIXELS_PER_TOKEN = {"messages": 28 * 28}
USUAL_PIXELS_PER_TOKEN = 32 * 32
GEMINI_TOKENS_PER_IMAGE = 1120
GEMINI_TOKENS_PER_PDF_PAGE = 560
DEAREST_PROTOCOL = "messages"
# Left to itself, OpenRouter hands a PDF to another company's parser whenever the model cannot read one.
OPENROUTER_HOST = "openrouter.ai"
OPENROUTER_PARSER = "file-parser"


def find_setting(provider: str, parameters: Mapping[str, Any]) -> SendDocuments:
    """Return how a model receives documents: as its parameters say, or else as is usual for its provider."""
    if provider == HTTP:  # Its body is JSON, which has no place for a file.
        return SendDocuments.TEXT
    return SendDocuments(parameters.get(SEND_DOCUMENTS) or PROVIDERS[provider].send_documents)


def request_fields(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a model's parameters that are fields of a `Request`."""
    return {name: value for name, value in parameters.items() if name not in (SEND_DOCUMENTS, ENDPOINT)}


def find_limits(provider_name: str, model: str) -> DocumentLimits:
    provider = PROVIDERS[provider_name]
    return provider.find_family(model).document_limits or provider.document_limits


def has_pdf(request: Request) -> bool:
    return any(attachment.is_pdf for attachment in request.attachments or ())


def choose_max_side(attachments: Sequence[Attachment]) -> int:
    """Return the longest side, in pixels, that the images of one request may have."""
    page_count = sum(attachment.page_count for attachment in attachments)
    return MAX_SIDE_OF_MANY if page_count > MANY_IMAGES else MAX_SIDE


def list_parts(request: Request) -> Iterator[str | FilePart]:
    """Yield the parts of the user's turn. Models do best with the files before the text."""
    for attachment in request.attachments or ():
        assert attachment.parts, "A request is filled with its files before it is sent."
        yield attachment.marker
        yield from attachment.parts
    yield request.prompt


def is_image(part: FilePart) -> bool:
    return part.media_type.startswith("image/")


def to_base64(part: FilePart) -> str:
    return base64.b64encode(part.data).decode()


def to_data_url(part: FilePart) -> str:
    return f"data:{part.media_type};base64,{to_base64(part)}"


def keep_from_outside_parsers(endpoint: Endpoint, body: dict[str, Any]) -> dict[str, Any]:
    """Tell OpenRouter that only the model may read the request's PDF, unless the model's own fields name a parser."""
    host = urlsplit(endpoint.base_url or "").hostname or ""
    is_openrouter = endpoint.provider == "openrouter" or f".{host}".endswith(f".{OPENROUTER_HOST}")
    plugins = body.get("plugins") or []
    if not is_openrouter or any(plugin.get("id") == OPENROUTER_PARSER for plugin in plugins):
        return body
    return body | {"plugins": [*plugins, {"id": OPENROUTER_PARSER, "pdf": {"engine": "native"}}]}


def estimate_tokens(attachments: Sequence[Attachment], protocol: str, characters_per_token: float) -> int:
    """Estimate the input tokens of these documents. Except at Gemini, a PDF costs both its text and its pages."""
    tokens = 0.0
    for attachment in attachments:
        if protocol == "gemini":
            tokens += attachment.page_count * (
                GEMINI_TOKENS_PER_PDF_PAGE if attachment.is_pdf else GEMINI_TOKENS_PER_IMAGE
            )
        else:
            tokens += attachment.pixels / PIXELS_PER_TOKEN.get(protocol, USUAL_PIXELS_PER_TOKEN)
            tokens += attachment.characters / characters_per_token
    return math.ceil(tokens)
