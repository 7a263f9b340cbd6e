"""The messages of HTTP/1.1, on a connection that serves one request.

http.client reads headers with the email package, and importing those takes a sixth of a skill's call.
"""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator

from ..core.call import CHUNK, Headers
from ..core.urls import is_token

_LONGEST_LINE = 1 << 16
_MOST_HEADERS = 100
_CUT_SHORT = "the body is cut short"


def request_head(method: str, target: str, headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    """Return a request's first line and headers. Raises ValueError for one that would be read as something else."""
    if not (is_token(method) and target.isascii() and target.isprintable()) or " " in target:
        raise ValueError("the method or the URL holds a character that cannot be sent")
    lines = [f"{method} {target} HTTP/1.1".encode()]
    for name, value in headers:
        if not is_token(name.decode()) or b"\r" in value or b"\n" in value:
            raise ValueError(f"the header {name.decode()!r} holds a character that cannot be sent")
        lines.append(name + b": " + value)
    return b"\r\n".join([*lines, b"", b""])


def response_head(reader: io.BufferedReader) -> tuple[int, Headers]:
    """Read the status and the headers of the first response that is not an interim one."""
    while True:
        if not (line := _line(reader)):
            raise ConnectionResetError("the server hung up without a response")
        version, status, *_ = *line.split(None, 2), b"", b""
        if not (version.startswith(b"HTTP/1.") and len(status) == 3 and status.isdigit() and status >= b"100"):
            raise OSError("the response is not HTTP/1.1")
        headers = _fields(reader)
        if status not in (b"100", b"102", b"103"):
            return int(status), headers


def _line(reader: io.BufferedReader) -> bytes:
    if len(line := reader.readline(_LONGEST_LINE + 1)) > _LONGEST_LINE:
        raise OSError(f"a line of the response is over {_LONGEST_LINE} bytes")
    return line


def _fields(reader: io.BufferedReader) -> Headers:
    lines: list[str] = []
    for _ in range(_MOST_HEADERS + 1):
        line = _line(reader).decode("utf-8", "replace")
        if not line.endswith("\n"):
            raise ConnectionResetError("the server hung up in the response's headers")
        if not (line := line.rstrip("\r\n")):
            fields = (line.partition(":") for line in lines)
            return Headers((name, value.strip(" \t")) for name, colon, value in fields if colon)
        if lines and line[0] in " \t":  # a folded value
            line = lines.pop() + " " + line.lstrip(" \t")
        lines.append(line)
    raise OSError(f"the response has over {_MOST_HEADERS} headers")


def response_body(reader: io.BufferedReader, method: str, status: int, headers: Headers) -> Iterator[bytes]:
    """Return what reads a body in pieces, each as soon as it has come."""
    if method == "HEAD" or status in (204, 304) or status < 200:
        return iter(())
    if headers.get("transfer-encoding", "").lower() == "chunked":
        return _chunks(reader)
    if "content-length" not in headers:
        return iter(lambda: reader.read1(CHUNK), b"")
    length, *others = {each.strip() for each in headers["content-length"].split(",")}
    if others or not (length.isascii() and length.isdigit()):
        raise OSError("the response's Content-Length is not one number")
    return _exactly(reader, int(length))


def _exactly(reader: io.BufferedReader, size: int) -> Iterator[bytes]:
    while size:
        if not (piece := reader.read1(min(size, CHUNK))):
            raise EOFError(_CUT_SHORT)
        size -= len(piece)
        yield piece


def _chunks(reader: io.BufferedReader) -> Iterator[bytes]:
    """Trailers are left unread, since the connection is not used again."""
    while (line := _line(reader)).endswith(b"\n"):
        digits = line.partition(b";")[0].strip()
        if not digits or digits.strip(b"0123456789abcdefABCDEF"):
            raise OSError("the size of a chunk is not a number")
        if not (size := int(digits, 16)):
            return
        yield from _exactly(reader, size)
        if _line(reader).strip():
            raise OSError("a chunk is longer than its size")
    raise EOFError(_CUT_SHORT)
