import sys

from api import Client, Policy
from report import given, job

url, username, password = sys.argv[1:]
client = Client(base_url=url, basic_auth=(username, password), policy=Policy.allow_all())
records = client.records


def create(**data: object) -> object:
    return records.create(bucket_id="blog", collection_id="drafts", data=data)


def edit() -> object:
    record = records.get(bucket_id="blog", collection_id="drafts", id="edited")
    given(record.data)["editor"] = "python"
    return records.update(
        bucket_id="blog", collection_id="drafts", id="edited", data=record.data, permissions=record.permissions
    )


def post_ids(client: Client, sort: list[str] | None = None) -> object:
    return [
        post["id"] for post in client.records.list_all(bucket_id="blog", collection_id="posts", limit=10, sort=sort)
    ]


job("create", lambda: create(id="python", title="Café ☕", stars=0))
job("edit", edit)
job("read", lambda: records.get(bucket_id="blog", collection_id="posts", id="post-7"))
job("list by header", lambda: post_ids(client, sort=["stars", "id"]))
job("filter", lambda: post_ids(client.with_options(extra_query={"min_stars": 10})))
job("fail", lambda: create(id="a b"))
