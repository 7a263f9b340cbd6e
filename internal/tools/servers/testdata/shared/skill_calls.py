"""Runs the skill in argv[1] for each line of standard input, which is a JSON list of arguments."""

import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.argv[0] = sys.argv[1] + "/scripts/tangram_agent.py"  # by which the skill finds its folder
sys.path.insert(0, sys.argv[1] + "/scripts")

from tangram_skill import run

ROOT = Path(sys.argv[1])
FILES = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in ROOT.rglob("*") if path.is_file()}

for line in sys.stdin:
    run(FILES, json.loads(line))
    sys.stdout.flush()
