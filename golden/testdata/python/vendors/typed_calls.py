"""Typed calls to a local server, whose URL and the vendor's name are the arguments. Prints the modules loaded."""

import sys


def call_github(url: str) -> None:
    from github import Client, models

    with Client(base_url=url, token="t0ken") as client:
        issue = client.issues.get(owner="o", repo="r", issue_number=7)
    assert issue.user and issue.user.login == "octocat" and issue.created_at.year == 2026
    assert [label if isinstance(label, str) else type(label) for label in issue.labels] == ["bug", models.IssueLabelsItemObject]


def call_stripe(url: str) -> None:
    from stripe import Action, Client, Policy, models

    with Client(base_url=url, token="t0ken", policy=Policy.permit(Action.PAYMENT_INTENTS_CREATE)) as client:
        intent = client.payment_intents.create(amount=500, currency="eur", metadata={"a": "b"}, expand=["customer"])
    assert isinstance(intent.customer, models.Customer) and intent.latest_charge == "ch_1"


{"github": call_github, "stripe": call_stripe}[sys.argv[2]](sys.argv[1])
print(*(name for name in sys.modules if name.startswith(sys.argv[2] + ".")))
