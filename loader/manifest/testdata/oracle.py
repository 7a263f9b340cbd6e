"""Prints what Tangram's SDK makes of each package folder in the arguments."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from tangram_app import compile_manifest, validate_manifest


def verdict(folder: str) -> dict[str, object]:
    try:
        compiled = compile_manifest(folder)
        graph, findings = compiled.graph.to_json(), compiled.findings
    except Exception:  # a date that it cannot write is a bare TypeError
        graph, findings = "", validate_manifest(folder).findings
    return {"graph": graph, "findings": [f"{f.severity.value} {f.code} {f.path}" for f in findings]}


with ThreadPoolExecutor(2) as pool:
    json.dump(list(pool.map(verdict, sys.argv[1:])), sys.stdout)
