"""Prints what a program saw, as a line of JSON for each job."""

import base64
import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from api import Download, TangramError
from pydantic import BaseModel

T = TypeVar("T")

PHOTO = Path("files/photo.png")


def job(name: str, do: Callable[[], object]) -> None:
    """Does a job and prints its result or its error. A download is printed in base64."""
    try:
        print(json.dumps({"name": name, "saw": do()}, default=_plain))
    except TangramError as error:
        print(json.dumps({"name": name, "error": str(error)}))


def given(value: T | None) -> T:
    """Returns a value that the document calls optional and the server always sends."""
    assert value is not None
    return value


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, Download):
        return value.read()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)
