"""A shop, written as the tutorials of FastAPI and fastapi-pagination teach."""

import hashlib
import secrets
from collections.abc import AsyncIterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, FastAPI, Form, HTTPException, Response, UploadFile
from fastapi.responses import StreamingResponse
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm
from fastapi.sse import EventSourceResponse
from fastapi_pagination import LimitOffsetPage, Page, add_pagination, paginate
from pydantic import BaseModel, Field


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


class Item(ItemIn):
    id: int
    created: datetime


class Photo(BaseModel):
    filename: str | None
    caption: str
    sha256: str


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


@router.post("/items", status_code=201)
async def create_item(item: ItemIn) -> Item:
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


app.include_router(router)
add_pagination(app)
