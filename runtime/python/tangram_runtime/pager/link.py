"""Paging by a link, in the body or in a Link header. Any walk may meet one, whatever its kind."""

from __future__ import annotations

import re
from urllib.parse import SplitResult, urlsplit

from ..core.call import Draft, Exchange, choose_endpoint
from ..core.errors import PolicyError, TransportError
from ..core.policy import refuse
from ..core.policy_paths import link_fault
from ..core.send_http import redirect_query
from ..core.urls import Endpoint, is_on, join_url, literally, origin_of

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
    """Aim the request at a next-page link, which may not leave the origin or lead to a forbidden action."""
    base = choose_endpoint(x, draft.has_secrets)
    last_url = x.url or base.origin + base.path  # there is none if another transport answered the last page
    if not (to := join_url(last_url, _under_base(x, base), x.config.limits.url_bytes)):
        raise TransportError("upstream_failed", "the link to the next page is not a usable URL", x.action)
    if (path := same_origin_path(to, base, x.entry.server.endpoint)) is None:
        message = "the link to the next page was not followed, because it leads to another origin"
        raise TransportError("upstream_failed", message, x.action)
    query = redirect_query(literally(to.query), draft.secret_query, False)
    draft.origin, draft.target = base.origin, path + (query and "?" + query)
    fault, action = link_fault(x, "GET", draft.url)
    if fault:
        raise refuse_link(x, "the link to the next page " + fault, action)


def refuse_link(x: Exchange, reason: str, action: str) -> PolicyError:
    """Without an action that the policy's lists refuse, it is a pin or a rule that stops a link."""
    error = refuse(x, "policy_denied", reason, other=action)
    error.by_scope = "" if action else "link"
    return error


def _under_base(x: Exchange, base: Endpoint) -> str:
    """Put the base URL's path before a link that is a path under it, unless the link has it already."""
    if not x.entry.paging.get("underBase") or x.link.startswith("?") or "//" in x.link.partition("?")[0]:
        return x.link
    path = "/" + x.link.removeprefix("/")
    return path if path.startswith(base.path + "/") else base.path + path


def same_origin_path(to: SplitResult, base: Endpoint, declared: Endpoint | None) -> str | None:
    """A server behind a proxy links to its declared URL, or to its own host without https."""
    home, path = urlsplit(base.origin), literally(to.path)
    if origin_of(to) == origin_of(home) or (to.scheme == "http" and to.netloc.lower() == home.netloc.lower()):
        return path
    if declared and is_on(to, declared.origin) and path.startswith(declared.path + "/"):
        return base.path + path.removeprefix(declared.path)
    return None
