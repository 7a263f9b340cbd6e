"""Runs the commands of Tangram's SDK in one process: a request on each line of input, an answer on each line of output."""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Any

from tangram_app import cli, pkl

evaluate = pkl.PklEvaluator.evaluate
evaluated: dict[object, str] = {}


def evaluate_once(self: pkl.PklEvaluator, module: Path, *, root_dir: Path, **options: Any) -> Any:
    """Spares a Pkl process where all but the OpenAPI document is as in an earlier one."""
    files = sorted(path for path in root_dir.rglob("*") if path.is_file() and path.suffix != ".yml")
    content = tuple((path.relative_to(root_dir), path.read_bytes()) for path in files)
    key = (module.relative_to(root_dir), options["expression"], content)
    if key not in evaluated:
        evaluated[key] = json.dumps(evaluate(self, module, root_dir=root_dir, **options))
    return json.loads(evaluated[key])


pkl.PklEvaluator.evaluate = evaluate_once
for line in sys.stdin:
    request = json.loads(line)
    args, sys.stdin = request["args"], io.StringIO(request["stdin"])
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        status = cli.skill_runner_main(args[1], args[2:]) if args[0] == "runner" else cli.main(args)
    print(json.dumps({"status": status, "stdout": printed.getvalue()}), flush=True)
