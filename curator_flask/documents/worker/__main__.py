"""`python -m curator_flask.documents.worker DESCRIPTOR SECONDS MEGABYTES` answers requests until its pipe closes."""

import hashlib
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection

from curator_flask.documents import formats
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.documents.worker import pdfs, pictures, signatures, texts
from curator_flask.documents.worker.requests import Read, Render
from curator_flask.messages import coded

DAMAGED = coded("document_damaged", "It is damaged. Open it, and save or export it again.")
OUT_OF_MEMORY = coded("document_out_of_memory", "Reading it needs more memory than the limit allows.")


def read(request: Read) -> Document:
    signatures.check(request.data, request.media_type)
    blank = Document(
        sha256=hashlib.sha256(request.data).hexdigest(), media_type=request.media_type, size=len(request.data)
    )
    if request.media_type == formats.PDF:
        return pdfs.read(blank, request.data)
    if request.media_type.startswith("image/"):
        return pictures.read(blank, request.data)
    return texts.read(blank, request.data, request.max_unpacked_bytes)


def answer(request: Read | Render) -> Iterator[object]:
    """Yield the replies to one request: a document, or an image for each page that was asked for."""
    try:
        if isinstance(request, Read):
            yield read(request)
        elif request.media_type == formats.PDF:
            yield from pdfs.render(request)
        else:
            yield from pictures.render(request)
    except UnreadableError as problem:
        yield problem
    except MemoryError:
        yield UnreadableError(OUT_OF_MEMORY)
    except Exception:  # Each library has errors of its own for a file that it cannot make sense of.
        yield UnreadableError(DAMAGED)


def serve(parent: Connection, max_seconds: float) -> None:
    while True:
        request = parent.recv()
        # The timer counts processor time, so a busy machine refuses no file. Its signal ends the process even inside
        # a library's own code, and even if the parent has died.
        signal.setitimer(signal.ITIMER_PROF, max_seconds)
        for reply in answer(request):
            parent.send(reply)
            signal.setitimer(signal.ITIMER_PROF, max_seconds)


if __name__ == "__main__":
    descriptor, seconds, megabytes = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the document.
    with suppress(ValueError):  # The system's own limit is lower already.
        resource.setrlimit(resource.RLIMIT_AS, (megabytes * 1_000_000, megabytes * 1_000_000))
    with suppress(EOFError, ConnectionError):
        serve(Connection(descriptor), seconds)
