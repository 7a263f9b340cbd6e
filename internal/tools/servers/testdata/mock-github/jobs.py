import sys

from api import Client, Policy
from report import job

client = Client(base_url=sys.argv[1], policy=Policy.allow_all(), check_responses=True, token="made-up")
issues = client.issues
numbers = [issues.create(owner="o", repo="r", title=f"n{i}", labels=["bug"]).number for i in range(7)]
job("update", lambda: issues.update(owner="o", repo="r", issue_number=numbers[1], body="Café ☕"))
job("read", lambda: issues.get(owner="o", repo="r", issue_number=numbers[1]))
# An issue can only be closed, and a comment deleted.
issues.update(owner="o", repo="r", issue_number=numbers[2], state="closed")
comment = issues.create_comment(owner="o", repo="r", issue_number=numbers[0], body="hi")
issues.delete_comment(owner="o", repo="r", comment_id=comment.id)
job("deleted", lambda: issues.get_comment(owner="o", repo="r", comment_id=comment.id))
job("list", lambda: [issue.title for issue in issues.list_for_repo_all(owner="o", repo="r", per_page=2, labels="bug")])
