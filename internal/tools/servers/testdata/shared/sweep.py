"""Calls every typed method with no input, and prints the results by path.

The arguments are the base URL and the reads; the policy refuses every mutation.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

from api import Client, Download, Policy, Request, TangramError
from report import job

paths: list[str] = []


def note(request: Request, send: Callable[[Request], Any]) -> Any:
    paths.append(request.target.partition("?")[0])
    return send(request)


def call(method: Callable[[], object]) -> None:
    paths.clear()
    try:
        saw = method()
    except TangramError as error:
        saw = error

    def outcome() -> object:
        if isinstance(saw, TangramError):
            raise saw
        return saw.read().decode() if isinstance(saw, Download) else saw

    if paths:
        job(paths[0], outcome)


client = Client(base_url=sys.argv[1], env_credentials=True, policy=Policy.permit(*sys.argv[2:]), middleware=note)
for resource, attribute in vars(Client).items():
    if isinstance(attribute, cached_property):
        for name, method in inspect.getmembers(getattr(client, resource), inspect.ismethod):
            if not name.startswith("_"):
                call(method)
