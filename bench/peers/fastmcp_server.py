"""Serves an OpenAPI document on stdio with FastMCP."""

import json
import sys
from pathlib import Path

import httpx2
from fastmcp import FastMCP


def main(path: Path) -> None:
    if path.suffix == ".json":
        document = json.loads(path.read_bytes())
    else:
        import yaml

        document = yaml.safe_load(path.read_bytes())
    client = httpx2.AsyncClient(base_url="http://127.0.0.1:9")  # listing calls nothing
    FastMCP.from_openapi(document, client=client).run(show_banner=False)


main(Path(sys.argv[1]))
