import sys

from api import Client, Policy
from report import given, job

client = Client(base_url=sys.argv[1], policy=Policy.allow_all(), check_responses=True, token="made-up")
repository = client.repository
created = [repository.create_current_user_repo(name=f"n{i}") for i in range(7)]
owner = given(given(created[0].owner).login)
job("update", lambda: repository.repo_edit(owner=owner, repo="n1", description="Café ☕"))
job("read", lambda: repository.get_repo(owner=owner, repo="n1"))
repository.delete_repo(owner=owner, repo="n2")
job("deleted", lambda: repository.get_repo(owner=owner, repo="n2"))
job("list", lambda: [repo.name for repo in client.user.current_list_repos_all(limit=2)])
