"""Links to the next page."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urljoin, urlsplit

from .errors import TransportError
from .escape import has_control, literally
from .hosts import Endpoint, choose_endpoint, origin_of, split_url

if TYPE_CHECKING:
    from .client import Exchange
    from .render import Draft

_QUOTED = r'"(?:[^"\\]|\\.)*"?'


def find_link(header: str, *relations: str) -> str:
    """Return the first target in a Link header (RFC 8288) that has one of some relations, or ""."""
    for target, parameters in re.findall(f'<([^>]*)>?((?:[^,"]|{_QUOTED})*)', header):
        for parameter in re.findall(f'(?:[^;"]|{_QUOTED})+', parameters.lower()):
            name, _, value = parameter.partition("=")
            if name.strip() == "rel" and not set(relations).isdisjoint(value.strip('" \t').split()):
                return str(target.strip())
    return ""


def render_link(x: Exchange, draft: Draft) -> None:
    """Aim the request at a next-page link, which may not leave the origin."""
    from .redirect import redirect_query

    base = choose_endpoint(x, draft.has_secrets)
    try:  # there is no URL if another transport answered the last page
        to = None if has_control(x.link) else split_url(urljoin(x.url or base.origin + base.path, _under_base(x, base)))
    except ValueError:
        to = None
    if to is None or "@" in to.netloc or len(to.geturl()) > x.config.limits.url_bytes:
        raise TransportError("upstream_failed", "the link to the next page is not a usable URL", x.action)
    if (path := _path_at_home(to, base, x.entry.server.endpoint)) is None:
        message = "the link to the next page was not followed, because it leads to another origin"
        raise TransportError("upstream_failed", message, x.action)
    query = redirect_query(literally(to.query), draft.secret_query, False)
    draft.origin, draft.target = base.origin, path + (query and "?" + query)


def _under_base(x: Exchange, base: Endpoint) -> str:
    """Put the base URL's path before a link that is a path under it, unless the link has it already."""
    if not (x.entry.paging or {}).get("underBase") or x.link.startswith("?") or "//" in x.link.partition("?")[0]:
        return x.link
    path = "/" + x.link.removeprefix("/")
    return path if path.startswith(base.path + "/") else base.path + path


def _path_at_home(to: SplitResult, base: Endpoint, declared: Endpoint | None) -> str | None:
    """A server behind a proxy links to its declared URL, or to its own host without https."""
    home, path = urlsplit(base.origin), literally(to.path)
    if origin_of(to) == origin_of(home) or (to.scheme == "http" and to.netloc.lower() == home.netloc.lower()):
        return path
    if declared and origin_of(to) == origin_of(urlsplit(declared.origin)) and path.startswith(declared.path + "/"):
        return base.path + path.removeprefix(declared.path)
    return None
