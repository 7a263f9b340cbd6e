"""Files, which are streamed: as a whole body, or between the texts of a multipart one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO

from ..core.call import CHUNK, Call, Codec, Draft, Exchange, Request
from ..core.json import File
from ..core.media import OCTET_STREAM, concrete_type
from ..core.schema_input import bad_body
from ..core.table import BodySpec
from ..core.urls import CONTROL_FAULT, has_control


class _FileCodec(Codec):
    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        if fault := file_fault(draft.body):
            raise bad_body(x, fault)
        draft.content, draft.length = partial(stream_pieces, [draft.body]), file_size(draft.body)
        draft.headers["Content-Type"] = draft.content_type or file_type(draft.body, spec.content_type)

    def mark(self, x: Exchange) -> Callable[[], bool]:
        return mark_files(x)


PART = _FileCodec()


def mark_files(x: Exchange) -> Callable[[], bool]:
    """Return a function that puts each open file back where it is now, and reports whether it could."""
    try:
        marks = [(f.body, f.body.tell()) for f in Call(x).files if not isinstance(f.body, (bytes, os.PathLike))]
    except (OSError, ValueError, AttributeError):
        return lambda: False

    def rewind() -> bool:
        try:
            for file, offset in marks:
                file.seek(offset)
        except (OSError, ValueError, AttributeError):
            return False
        return True

    return rewind


def file_type(file: File, declared: str) -> str:
    """Return a file's media type: its own, else the one that is declared, else the one that its name suggests."""
    if known := file.content_type or concrete_type(declared, ""):
        return known
    from mimetypes import guess_type

    media_type, compression = guess_type("file" + os.path.splitext(file.name)[1])
    return media_type if media_type and not compression else OCTET_STREAM


def file_fault(file: File) -> str:
    body: object = file.body
    if has_control(file.content_type):
        return "has a content_type that " + CONTROL_FAULT
    if isinstance(body, os.PathLike):
        return "" if os.access(body, os.R_OK) and not os.path.isdir(body) else "is not a file that can be read"
    if not isinstance(body, bytes) and (not hasattr(body, "read") or hasattr(body, "encoding")):
        return 'is a File whose body is not bytes, a pathlib.Path or a file opened with "rb"'
    return "is a file that is closed" if getattr(body, "closed", False) else ""


def file_size(file: File) -> int | None:
    """Return how much is left to read, if that is known. Many servers refuse an upload without it."""
    body = file.body
    if isinstance(body, bytes):
        return len(body)
    if isinstance(body, os.PathLike):
        return os.stat(body).st_size or None  # a device or /proc says 0
    try:
        start = body.tell()
        body.seek(0, os.SEEK_END)
        end = body.tell()
        body.seek(start)
    except (OSError, AttributeError):
        return None
    return max(end - start, 0) if end else None


def stream_pieces(pieces: Sequence[bytes | File], request: Request) -> Iterator[bytes]:
    """Read a request's body, which must be as long as was announced."""
    sent = 0
    for piece in pieces:
        for chunk in _chunks(piece.body) if isinstance(piece, File) else [piece]:
            sent += len(chunk)
            if isinstance(piece, File):
                request.deadline.restart()
            if request.length is not None and sent > request.length:
                raise OSError("a file grew while it was sent")
            yield chunk
    if sent < (request.length or 0):
        raise OSError("a file shrank while it was sent")


def _chunks(body: bytes | IO[bytes] | os.PathLike[str]) -> Iterator[bytes]:
    if isinstance(body, bytes):
        yield body
    elif isinstance(body, os.PathLike):
        with open(body, "rb", opener=getattr(body, "opener", None)) as file:  # the files option's paths have one
            yield from _chunks(file)
    else:
        while chunk := body.read(CHUNK):
            yield chunk
