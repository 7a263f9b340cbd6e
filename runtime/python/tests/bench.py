"""Compares a generated GitHub client with hand-written httpx2 and Pydantic, in processor time.

tangram-gen generate api.github.com.json --name github --python DIR
python runtime/python/tests/bench.py DIR
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

URLS = "avatar events followers following gists html organizations received_events repos starred subscriptions"
USER = {f"{name}_url": f"https://github.test/{name}" for name in URLS.split()}
USER |= {"login": "a", "id": 1, "node_id": "n", "gravatar_id": "", "url": "u", "type": "User", "site_admin": False}
ISSUE = {
    f"{name}_url": f"https://github.test/{name}" for name in ("repository", "labels", "comments", "events", "html")
}
ISSUE |= {"id": 1, "node_id": "n", "url": "u", "number": 7, "state": "open", "title": "t", "body": "text " * 100}
ISSUE |= {"user": USER, "assignee": USER, "milestone": None, "locked": False, "comments": 0, "closed_at": None}
ISSUE |= {
    "labels": [{"id": 1, "name": "bug"}],
    "created_at": "2026-01-02T03:04:05Z",
    "updated_at": "2026-01-02T03:04:05Z",
}

BASELINE = "import httpx2, pydantic\nclass A(pydantic.BaseModel):\n    a: int"
STARTS = {
    "import httpx2 and define a model": BASELINE,
    "the same, and one request": BASELINE + "\nimport os\nhttpx2.get(os.environ['URL'])",
    "import the client and get an issue": "import os, github\n"
    "github.Client(base_url=os.environ['URL']).issues.get(owner='o', repo='r', issue_number=7)",
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    one, page = json.dumps(ISSUE).encode(), json.dumps([ISSUE] * 100).encode()

    def do_GET(self):
        body = self.page if "?" in self.path else self.one
        self.wfile.write(
            b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
        )


def compare(runs, clock, rounds):
    """Print the median of each, as a ratio to the first."""
    times = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            start = clock()
            run()
            times[name].append(clock() - start)
    medians = [statistics.median(each) for each in times.values()]
    for name, median in zip(times, medians, strict=True):
        print(f"{name:40} {median * 1000:8.2f} ms {median / medians[0]:5.2f}")


def compare_calls(url):
    import httpx2
    from github import Client, models
    from pydantic import BaseModel, TypeAdapter, create_model

    # The generated model, but with its one union left to Pydantic, as it would be by hand.
    label = models.IssueLabelsItemObject
    issue: type[BaseModel] = create_model("Issue", __base__=models.Issue, labels=(list[str | label], ...))
    http, client, page = httpx2.Client(base_url=url), Client(base_url=url), TypeAdapter(list[issue])
    one = {
        "an issue by hand": lambda: issue.model_validate_json(http.get("/repos/o/r/issues/7").content),
        "an issue": lambda: client.issues.get(owner="o", repo="r", issue_number=7),
    }
    many = {
        "100 issues by hand": lambda: page.validate_json(
            http.get("/repos/o/r/issues", params={"per_page": 100}).content
        ),
        "100 issues": lambda: client.issues.list_for_repo(owner="o", repo="r", per_page=100),
    }
    compare(one, time.thread_time, 1000)
    compare(many, time.thread_time, 100)


def main(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = os.environ["URL"] = f"http://127.0.0.1:{server.server_port}"
    sys.path.insert(0, folder)
    compare_calls(url)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has bytecode, as the libraries do
    starts = {
        name: lambda p=p: subprocess.run([sys.executable, "-c", p], cwd=folder, check=True)
        for name, p in STARTS.items()
    }
    compare(starts, lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), 7)


if __name__ == "__main__":
    main(sys.argv[1])
