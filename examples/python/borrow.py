"""Calls the library service through a client generated from its OpenAPI document.

tangram-gen generate examples/library/openapi.yaml --python examples/python/library --bare
TANGRAM_LIBRARY_TOKEN=card-1001 python examples/python/borrow.py URL
"""

import sys

from library import Action, Client, Policy, PolicyError


def borrow(url: str) -> None:
    with Client(base_url=url, env_credentials=True) as client:
        book = client.books.list(title="Moby")[0]
        print("found:", book.title, book.status)

        # A client only reads until it is told otherwise, and a refusal sends nothing.
        try:
            client.books.borrow(id=book.id, days=14)
        except PolicyError as refusal:
            print("refused:", refusal.code)

        borrower = client.with_options(policy=Policy.permit(Action.BOOKS_BORROW))
        book = borrower.books.borrow(id=book.id, days=14)
        print("borrowed:", book.title, book.status)


if __name__ == "__main__":
    borrow(sys.argv[1])
