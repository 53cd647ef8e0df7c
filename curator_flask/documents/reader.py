"""Reads files and draws their pages in a child process, under limits on its time and memory."""

import signal
import subprocess
import sys
import threading
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Self

from curator_flask.config import settings
from curator_flask.documents import formats
from curator_flask.documents.containers import Entry
from curator_flask.documents.formats import Document, UnreadableError
from curator_flask.documents.worker.requests import PageImage, Read, Render
from curator_flask.messages import coded, figure
from curator_flask.providers.text import make_storable

# However many calls or page views want images, one process draws only this many documents at once.
_DRAWING_SLOTS = threading.Semaphore(2)


def check_name_and_size(file_name: str, size: int) -> str:
    """Return a file's media type. Raise UnreadableError if its name or its size rules it out."""
    media_type = formats.find_media_type(file_name)
    if media_type is None:
        endings = ", ".join(formats.MEDIA_TYPE_BY_ENDING)
        raise UnreadableError(
            coded(
                "document_of_other_type",
                "Files of this type cannot be read. Save or export it as one of %(endings)s.",
                endings=endings,
            )
        )
    limit = settings().max_document_mb
    if size > limit * 1_000_000:
        raise UnreadableError(
            coded("document_too_large", "It is larger than the limit of %(limit)s MB.", limit=figure(limit))
        )
    return media_type


def read_all(files: Iterable[Entry]) -> Generator[Document | UnreadableError, None, None]:
    """Yield each file's document, or why it is refused, in order. Two workers read, and only their files are loaded."""
    idle_readers: SimpleQueue[Reader] = SimpleQueue()

    def read(file: Entry) -> Document | UnreadableError:
        reader = idle_readers.get()
        try:
            check_name_and_size(file.path, file.size)
            return reader.read(file.path, file.read())
        except UnreadableError as problem:
            return UnreadableError(*problem.args)  # Without its traceback, whose frames hold the file's bytes.
        finally:
            idle_readers.put(reader)

    with Reader() as first, Reader() as second, ThreadPoolExecutor(2) as threads:
        idle_readers.put(first)
        idle_readers.put(second)
        yield from threads.map(read, files)


def draw_pages(data: bytes, media_type: str, pages: Sequence[int], max_side: int) -> list[PageImage]:
    """Return these pages, which count from 0, as images. Raise UnreadableError if one cannot be drawn."""
    with _DRAWING_SLOTS, Reader() as reader:
        return reader.ask(Render(data, media_type, pages, max_side), reply_count=len(pages))


class Reader:
    """A context manager for one worker process. It is started when needed, and again after a file has ended it."""

    def __init__(self) -> None:
        self._worker: tuple[subprocess.Popen[bytes], Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._stop()

    def read(self, file_name: str, data: bytes) -> Document:
        """Check a file and extract its text. Raise UnreadableError if it cannot be a document."""
        limits = settings()
        request = Read(data, check_name_and_size(file_name, len(data)), limits.max_unpacked_mb * 1_000_000)
        document: Document = self.ask(request, reply_count=1)[0]
        if document.page_count > limits.max_document_pages:
            raise UnreadableError(
                coded(
                    "document_has_too_many_pages",
                    "It has %(count)s pages. The limit is %(limit)s.",
                    count=document.page_count,
                    limit=limits.max_document_pages,
                )
            )
        if len(document.text) > limits.max_cell_characters:
            raise UnreadableError(
                coded(
                    "document_text_too_long",
                    "Its text is longer than the limit of %(limit)s characters.",
                    limit=limits.max_cell_characters,
                )
            )
        return replace(document, text=make_storable(document.text))

    def ask(self, request: Read | Render, reply_count: int) -> list[Any]:
        """Send the worker a request, and return its replies."""
        process, pipe = self._worker or self._start()
        replies: list[Any] = []
        try:
            pipe.send(request)
            while len(replies) < reply_count:
                reply = pipe.recv()
                if isinstance(reply, UnreadableError):
                    raise reply
                replies.append(reply)
        except (EOFError, ConnectionError):
            status = process.wait()
            self._stop()
            raise UnreadableError(_describe_death(status)) from None
        return replies

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        our_end, its_end = Pipe()
        arguments = (its_end.fileno(), settings().max_reading_s, settings().max_reading_mb)
        with its_end:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "curator_flask.documents.worker", *map(str, arguments)],
                pass_fds=[its_end.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # The libraries' warnings may quote the document.
                start_new_session=True,  # Or Ctrl-C would pass for a damaged file.
            )
        self._worker = (process, our_end)
        return self._worker

    def _stop(self) -> None:
        if self._worker:
            process, pipe = self._worker
            process.kill()
            process.wait()
            pipe.close()
        self._worker = None


def _describe_death(status: int) -> str:
    if status == -signal.SIGPROF:
        return coded(
            "document_too_slow",
            "Reading it took more than the limit of %(limit)s seconds.",
            limit=settings().max_reading_s,
        )
    return coded("document_ended_the_reader", "It is damaged, or reading it needs more memory than the limit allows.")
