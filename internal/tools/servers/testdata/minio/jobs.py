import sys

from api import Client, Policy
from report import given, job

s3 = Client(base_url=sys.argv[1], policy=Policy.allow_all()).api


def tag() -> object:
    s3.put_object_tagging(
        bucket="shelf", key="notes", tagging=True, tagging_title={"TagSet": [{"Key": "by", "Value": "python"}]}
    )
    return s3.get_object_tagging(bucket="shelf", key="notes", tagging=True).tag_set


def page() -> object:
    listing = s3.list_objects_v2(bucket="shelf", list_type="2", max_dash_keys=1)
    first = given(listing.contents)[0]
    return [listing.is_truncated and given(first.last_modified).year > 2000, first.key, first.e_tag, first.size]


job("tag", tag)
job("page", page)
job("list", lambda: [each.key for each in s3.list_objects_v2_all(bucket="shelf", list_type="2", max_dash_keys=2)])
job("download", lambda: s3.get_object(bucket="shelf", key="notes"))
job("fail", lambda: s3.list_objects_v2(bucket="other", list_type="2"))
