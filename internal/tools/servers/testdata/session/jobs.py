import asyncio
import sys

from api import APIError, AsyncClient, Client, Policy
from report import job

url, username, password = sys.argv[1:]
client = Client(base_url=url, policy=Policy.allow_all())


async def write_twice() -> object:
    async with AsyncClient(base_url=url, env_credentials=True, policy=Policy.allow_all()) as c:
        first = await c.books.create(title="python", shelf="python", price="1")
        await c.signout.create()
        return [first.id, (await c.books.create(title="python again", shelf="python", price="1")).id]


def status_in(session: str) -> int:
    try:
        client.with_options(settings={"session": session}).books.create(title="more python", price="1")
    except APIError as refusal:
        return refusal.status
    return 201


def sign_in() -> object:
    client.with_options(settings={"session": "own"}).signin.create(username=username, password=password)
    return [status_in(session) for session in ("own", "other", "")]


job("write before and after the session ends", lambda: asyncio.run(write_twice()))
job("sign in by an action", sign_in)
