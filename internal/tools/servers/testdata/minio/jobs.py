import asyncio
import sys

from api import AsyncClient, Client, Policy
from report import PHOTO, given, job

s3 = Client(base_url=sys.argv[1], env_credentials=True, policy=Policy.allow_all()).api


def tag() -> object:
    s3.put_object_tagging(
        bucket="shelf", key="notes", tagging=True, tagging_title={"TagSet": [{"Key": "by", "Value": "python"}]}
    )
    return s3.get_object_tagging(bucket="shelf", key="notes", tagging=True).tag_set


def page() -> object:
    listing = s3.list_objects_v2(bucket="shelf", list_type="2", max_dash_keys=1)
    first = given(listing.contents)[0]
    return [listing.is_truncated and given(first.last_modified).year > 2000, first.key, first.e_tag, first.size]


async def put_async(key: str) -> None:
    async with AsyncClient(base_url=sys.argv[1], env_credentials=True, policy=Policy.allow_all()) as client:
        await client.api.put_object(bucket="vault", key=key, body=PHOTO)


def put_list_and_get() -> object:
    keys = ["python/" + key for key in sys.argv[2:]]
    asyncio.run(put_async(keys[0]))
    for key in keys[1:]:
        s3.put_object(bucket="vault", key=key, body=PHOTO)
    listed = s3.list_objects_v2_all(bucket="vault", list_type="2", prefix="python/", max_dash_keys=2)
    return [[each.key for each in listed], [s3.get_object(bucket="vault", key=key).read() for key in keys]]


job("tag", tag)
job("page", page)
job("list", lambda: [each.key for each in s3.list_objects_v2_all(bucket="shelf", list_type="2", max_dash_keys=2)])
job("put, list and get", put_list_and_get)
job("fail", lambda: s3.list_objects_v2(bucket="other", list_type="2"))
