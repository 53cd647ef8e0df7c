"""What the worker can be asked, and the images that it sends back."""

from collections.abc import Sequence
from typing import NamedTuple


class Read(NamedTuple):
    """Check a file, and extract its text. The reply is one `Document`."""

    data: bytes
    media_type: str
    max_unpacked_bytes: int


class Render(NamedTuple):
    """Draw these pages, which count from 0. The reply is a `PageImage` for each."""

    data: bytes
    media_type: str
    pages: Sequence[int]
    max_side: int  # In pixels.


class PageImage(NamedTuple):
    """A page as a PNG or a JPEG, which are the two types that every provider and browser takes."""

    media_type: str
    data: bytes
