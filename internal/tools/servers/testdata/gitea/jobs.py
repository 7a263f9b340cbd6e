import json
import sys

from api import Client, Policy, raw_response
from report import PHOTO, given, job

url, owner, password = sys.argv[1:]
anonymous = Client(base_url=url, policy=Policy.allow_all())
user = anonymous.with_options(basic_auth=(owner, password)).user
client = anonymous.with_options(token=given(user.create_token(username=owner, name="python", scopes=["all"]).sha1))
issue, repository, repo = client.issue, client.repository, "demo"


def edit() -> object:
    label = issue.get_label(owner=owner, repo=repo, id=1)
    return issue.edit_label(
        owner=owner,
        repo=repo,
        id=1,
        name=label.name,
        color=label.color,
        exclusive=label.exclusive,
        description="python",
    )


def list_with_a_wrong_total() -> object:
    return [comment.body for comment in issue.get_comments_and_timeline_all(owner=owner, repo=repo, index=1, limit=3)]


def list_in_an_object() -> object:
    entries = repository.get_tree_all(owner=owner, repo=repo, sha="main", recursive=True, per_page=3)
    return [entry.path for entry in entries]


def list_a_folder() -> object:
    return json.loads(raw_response(repository.repo_get_contents, owner=owner, repo=repo, filepath="docs").read())


job("create", lambda: issue.create(owner=owner, repo="inbox", title="python", body="Café ☕"))
job("edit", edit)
job("upload", lambda: issue.create_attachment(owner=owner, repo=repo, index=2, attachment=PHOTO))
job("read", lambda: issue.get(owner=owner, repo=repo, index=1))
job("list by link", lambda: [item.title for item in issue.list_all(owner=owner, repo=repo)])
job("list by total", lambda: [label.name for label in issue.list_labels_all(owner=owner, repo=repo, limit=20)])
job("list with a wrong total", list_with_a_wrong_total)
job("list in an object", list_in_an_object)
job("list a folder", list_a_folder)
job("download", lambda: repository.repo_get_raw_file(owner=owner, repo=repo, filepath="docs/a b.png"))
job("download an archive", lambda: repository.repo_get_archive(owner=owner, repo=repo, archive="main.tar.gz"))
job("render", lambda: client.miscellaneous.render_markdown(text="*Café*"))
job("fail", lambda: repository.create_current_user_repo(name=repo))
