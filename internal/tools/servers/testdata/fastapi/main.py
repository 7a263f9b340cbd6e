"""A shop, written as the tutorials of FastAPI and fastapi-pagination teach."""

import asyncio
import hashlib
import secrets
from collections.abc import AsyncIterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Literal

from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Form, HTTPException, Request, Response, UploadFile
from fastapi.responses import RedirectResponse, StreamingResponse
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm
from fastapi.sse import EventSourceResponse
from fastapi_pagination import LimitOffsetPage, Page, add_pagination, paginate
from pydantic import BaseModel, Field, field_validator


class Token(BaseModel):
    access_token: str
    token_type: str


class Parcel(BaseModel):
    kind: Literal["parcel"] = "parcel"
    grams: int


class Download(BaseModel):
    kind: Literal["download"] = "download"
    url: str


class ItemIn(BaseModel):
    name: str
    price: Decimal
    description: str | None = None
    tags: list[str] = []
    delivery: Annotated[Parcel | Download, Field(discriminator="kind")] | None = None

    @field_validator("price")
    @classmethod
    def check_price(cls, price: Decimal) -> Decimal:
        """A rule that the document does not show."""
        if price < 0:
            raise ValueError("a price cannot be negative")
        return price


class Item(ItemIn):
    id: int
    created: datetime


class NameTaken(BaseModel):
    item: Item


class Photo(BaseModel):
    filename: str | None
    caption: str
    sha256: str


class Count(BaseModel):
    items: int


class Task(BaseModel):
    id: int
    state: Literal["queued", "running", "done", "failed"] = "queued"
    problem: str | None = None
    count: Count | None = None


tasks: dict[int, Task] = {}
items: dict[int, Item] = {}
photos: dict[int, bytes] = {}
tokens: set[str] = set()
oauth2_scheme = OAuth2PasswordBearer(tokenUrl="token")


def signed_in(token: Annotated[str, Depends(oauth2_scheme)]) -> None:
    if token not in tokens:
        raise HTTPException(401, "Invalid authentication credentials", {"WWW-Authenticate": "Bearer"})


app = FastAPI(title="Shop")
router = APIRouter(tags=["items"], dependencies=[Depends(signed_in)])


@app.get("/")
def root():  # noqa: ANN201
    """Has no annotation, as in the first tutorial, so the document gives its result no type."""
    return {"message": "Hello World"}


@app.post("/token")
def login(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> Token:
    if (form.username, form.password) != ("admin", "correct-horse"):
        raise HTTPException(400, "Incorrect username or password")
    token = secrets.token_hex()
    tokens.add(token)
    return Token(access_token=token, token_type="bearer")


@router.post("/items", status_code=201, response_model=Item, responses={409: {"model": NameTaken}})
async def create_item(item: ItemIn) -> Item | Response:
    for other in items.values():
        if other.name == item.name:
            return Response(NameTaken(item=other).model_dump_json(), 409, media_type="application/json")
    created = Item(id=len(items) + 1, created=datetime.now(UTC), **item.model_dump())
    items[created.id] = created
    return created


def tagged(tag: str | None = None) -> list[Item]:
    return [item for item in items.values() if tag is None or tag in item.tags]


Tagged = Annotated[list[Item], Depends(tagged)]


@router.get("/items")
def list_items(found: Tagged) -> Page[Item]:
    return paginate(found)


@router.get("/stock")
def list_stock(found: Tagged) -> LimitOffsetPage[Item]:
    return paginate(found)


@router.get("/catalog")
def read_catalog(found: Tagged, skip: int = 0, limit: int = 10) -> list[Item]:
    return found[skip : skip + limit]


@router.get("/feed", response_class=EventSourceResponse)
async def stream_events(found: Tagged) -> AsyncIterable[Item]:
    for item in found:
        yield item


@router.get("/lines")
async def stream_lines(found: Tagged) -> AsyncIterable[Item]:
    for item in found:
        yield item


@router.get("/export")
def export_items(found: Tagged) -> StreamingResponse:
    rows: Iterator[str] = (f"{item.name},{item.price}\n" for item in found)
    return StreamingResponse(rows, media_type="text/csv")


@router.get("/items/{item_id}")
def read_item(item_id: int) -> Item:
    if item_id not in items:
        raise HTTPException(404, "Item not found")
    return items[item_id]


@router.put("/items/{item_id}")
def update_item(item_id: int, item: ItemIn) -> Item:
    items[item_id] = Item(id=item_id, created=read_item(item_id).created, **item.model_dump())
    return items[item_id]


@router.post("/items/{item_id}/photo")
async def upload_photo(item_id: int, file: UploadFile, caption: Annotated[str, Form()]) -> Photo:
    photos[item_id] = await file.read()
    return Photo(filename=file.filename, caption=caption, sha256=hashlib.sha256(photos[item_id]).hexdigest())


@router.get("/items/{item_id}/photo")
def download_photo(item_id: int) -> Response:
    return Response(photos[item_id], media_type="image/png")


async def count_slowly(task: Task, found: list[Item]) -> None:
    task.state = "running"
    await asyncio.sleep(0.2)
    if found:
        task.state, task.count = "done", Count(items=len(found))
    else:
        task.state, task.problem = "failed", "No item has that tag"


POLLING = {
    "status": {"operation": "GET /tasks/{task_id}", "inputs": {"task_id": "response.id"}},
    "state": "state",
    "success": "done",
    "failure": "failed",
    "error": "problem",
    "result": {"path": "count"},
    "intervalMs": 50,
}


@router.post("/counts", status_code=202, openapi_extra={"x-tangram-polling": POLLING})
async def count_items(found: Tagged, background: BackgroundTasks) -> Task:
    task = Task(id=len(tasks) + 1)
    tasks[task.id] = task
    background.add_task(count_slowly, task, found)
    return task


@router.get("/tasks/{task_id}")
def read_task(task_id: int) -> Task:
    if task_id not in tasks:
        raise HTTPException(404, "Task not found")
    return tasks[task_id]


@router.post("/backups", status_code=202, responses={202: {"headers": {"Location": {"schema": {"type": "string"}}}}})
async def back_up_items(found: Tagged, background: BackgroundTasks, request: Request, response: Response) -> None:
    """Follows HTTP's convention, which needs no extension."""
    task = await count_items(found, background)
    response.headers["Location"] = str(request.url_for("follow_backup", task_id=task.id))


@router.get("/backups/{task_id}")
def follow_backup(task_id: int) -> Response:
    return RedirectResponse("/export?tag=seed", 303) if read_task(task_id).count else Response(status_code=202)


app.include_router(router)
add_pagination(app)
