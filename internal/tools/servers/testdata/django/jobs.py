import sys

from api import Client, Policy, raw_response
from report import PHOTO, job

url, username, password = sys.argv[1:]
anonymous = Client(base_url=url, policy=Policy.allow_all())
client = anonymous.with_options(token=anonymous.token.create(username=username, password=password).token)
books, scans = client.books, client.scans


def edit() -> object:
    book = books.retrieve(id=1)
    return books.update(
        id=book.id,
        title="edited by python",
        shelf=book.shelf,
        price=book.price,
        binding=book.binding,
        published=book.published,
    )


def upload_and_download() -> object:
    scan = scans.create(book=1, file=PHOTO)
    return raw_response(scans.download_retrieve, id=scan.id)


job("create", lambda: books.create(title="python", shelf="python", price="0.10", binding="soft", published=None))
job("edit", edit)
# The document says that the download is a Scan and the export a Book.
job("upload and download", upload_and_download)
job("export", lambda: raw_response(books.export_retrieve, shelf="seed"))
job("read", lambda: books.retrieve(id=2))
job("list by page", lambda: [book.title for book in books.list_all(shelf="seed")])
job("list by offset", lambda: [book.title for book in client.stock.list_all(shelf="seed")])
job("list by cursor", lambda: [book.title for book in client.arrivals.list_all(shelf="seed")])
job("fail", lambda: books.create(title="book 0", price="1"))
