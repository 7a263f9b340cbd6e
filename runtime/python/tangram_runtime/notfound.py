"""What the message of a 404 says about the request."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .errors import NoBaseURLError
from .escape import literally
from .hosts import Endpoint, choose_endpoint, origin_of

if TYPE_CHECKING:
    from .binding import Entry
    from .client import Exchange


def asked_for(x: Exchange) -> str:
    """Name the request, without its query or a path that may hold a credential. Another transport's has no name."""
    if not (base := _endpoint(x)):
        return ""
    url, path = urlsplit(x.url), ""
    if origin_of(url) == origin_of(urlsplit(base.origin)):  # a redirect's path may be signed
        path = base.path + x.entry.binding.path if _has_secret_path(x.entry) else url.path
    return f"{x.entry.binding.method} {url.scheme}://{url.netloc}{path}"


def base_url_hint(x: Exchange) -> str:
    """Say that the base URL lacks the path of the document's server, if it does."""
    base = _endpoint(x)
    if base is None or base is not x.config.base_url:
        return ""
    try:
        path = urlsplit(x.table.api.server.url).path.rstrip("/")
    except ValueError:
        return ""
    if not path.startswith("/") or "{" in path or literally(path) + "/" in base.path + "/":
        return ""
    return f"; the base URL lacks {literally(path)}, the path of the document's server"


def _endpoint(x: Exchange) -> Endpoint | None:
    try:
        return choose_endpoint(x, False) if x.url else None
    except NoBaseURLError:
        return None


def _has_secret_path(entry: Entry) -> bool:
    in_path = (credential.place == "path" for alternative in entry.security for credential in alternative)
    return bool(entry.adaptation.get("variables")) or any(in_path)
