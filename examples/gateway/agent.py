"""Borrows a book without ever holding the library card.

tangram-gen generate examples/library/openapi.yaml --python examples/gateway/library --bare
tangram-gateway exec agent -- python examples/gateway/agent.py
"""

from library import Client, Gateway


def announce(approval: str) -> None:
    print("waiting for approval", approval, flush=True)


with Client(transport=Gateway(approval_wait=600, on_approval=announce)) as client:
    book = client.books.list(title="Moby")[0]
    print("found:", book.title, book.status)

    book = client.books.borrow(id=book.id, days=14)
    print("borrowed:", book.title, book.status)
