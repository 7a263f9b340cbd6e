import sys

from api import Client, Policy
from report import PHOTO, job

url, username, password = sys.argv[1:]
anonymous = Client(base_url=url, policy=Policy.allow_all())
items = anonymous.with_options(token=anonymous.token.login(username=username, password=password).access_token).items


def edit() -> object:
    item = items.read(item_id=1)
    return items.update(
        item_id=item.id, name=item.name, price=item.price, tags=item.tags, delivery=item.delivery, description="python"
    )


job(
    "create",
    lambda: items.create(
        name="python", price="1234567890123456.78", tags=["python"], delivery={"kind": "parcel", "grams": 5}
    ),
)
job("edit", edit)
job("upload", lambda: items.upload_photo(item_id=1, caption="Café", file=PHOTO))
job("download", lambda: items.download_photo(item_id=1))
job("read", lambda: items.read(item_id=2))
job("list by page", lambda: [item.name for item in items.list_all(tag="seed")])
job("list by offset", lambda: [item.name for item in items.list_stock_all(tag="seed")])
job("list without a total", lambda: [item.name for item in items.read_catalog_all(tag="seed")])
job("stream lines", lambda: [item.name for item in items.stream_lines(tag="seed")])
job("stream events", lambda: [event.data.name for event in items.stream_events(tag="seed")])
job("export", lambda: items.export(tag="seed"))
job("wait", lambda: items.count_and_wait(tag="seed", wait_timeout=60))
job("wait for a failure", lambda: items.count_and_wait(tag="none").items)
job("wait at a Location", lambda: items.back_up_items_and_wait(tag="seed"))
job("fail", lambda: items.read(item_id=999))
