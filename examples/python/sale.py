"""Takes an amount off the price of each item with a tag, in a shop that FastAPI serves. See README.md."""

import argparse
import os
import sys
from decimal import Decimal

from shop import Action, Client, Policy, TangramError, errors, models
from spans import log_spans


def reprice(client: Client, item: models.Item, off: Decimal, note: str | None) -> str:
    """Lower one price, and return a line for the report."""
    try:
        stored = client.items.update(
            item_id=item.id,
            name=item.name,
            price=Decimal(item.price) - off,  # sent with every digit
            description=note,  # its default is OMIT, so None is sent, and clears the old one
            tags=item.tags,
            delivery=item.delivery,  # a model goes back as it came
            timeout=5,
        )
    except errors.HttpValidationError as refusal:
        return f"{item.name}: not changed: " + "; ".join(fault.msg for fault in refusal.data.detail or [])
    return f"{item.name}: {item.price} -> {stored.price}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("tag")
    parser.add_argument("off", type=Decimal)
    parser.add_argument("--note", help="the new description; without it, the old one is cleared")
    args = parser.parse_args()

    policy = Policy.permit(Action.TOKEN_LOGIN, Action.ITEMS_UPDATE)
    with Client(base_url=args.url, policy=policy, middleware=log_spans(sys.stderr)) as anonymous:
        token = anonymous.token.login(username=os.environ["SHOP_USER"], password=os.environ["SHOP_PASSWORD"])
        client = anonymous.with_options(token=token.access_token)
        for item in client.items.list_all(tag=args.tag):
            print(reprice(client, item, args.off, args.note))


if __name__ == "__main__":
    try:
        main()
    except TangramError as failure:
        sys.exit(str(failure))
