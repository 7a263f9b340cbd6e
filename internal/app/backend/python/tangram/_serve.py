"""Serves the entry module's app on loopback."""

from __future__ import annotations

import os
from importlib import import_module

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from . import schedules
from ._reaper import fork_under_reaper


def same_origin_only(app: ASGIApp, port: int) -> ASGIApp:
    """Any page that the user visits can send requests to loopback, and those would go around the policy."""
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            own = f"http://{headers.get('host')}"
            foreign = headers.get("origin", own) != own or headers.get("sec-fetch-site", "").endswith("-site")
            if foreign or headers.get("host") not in hosts:
                return await PlainTextResponse("other origins may not call this app", 403)(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def main() -> None:
    fork_under_reaper()
    entry, port = os.environ["TANGRAM_ENTRY"], int(os.environ["TANGRAM_PORT"])
    app = getattr(import_module(entry), "app", None)
    if app is None:
        raise SystemExit(f"the module {entry} has no app; add app = FastAPI()")
    if os.environ.get("TANGRAM_LOCAL_PERSISTENT"):
        schedules.start()
    uvicorn.run(same_origin_only(app, port), host="127.0.0.1", port=port, timeout_graceful_shutdown=3)


if __name__ == "__main__":
    main()
