"""Copies this Python and a client's packages to a folder, since another user may not reach a version manager's."""

import shutil
import sys
import sysconfig
from pathlib import Path

PACKAGES = "annotated_types anyio h11 httpcore2 httpx2 idna pydantic truststore typing_ exceptiongroup"
UNUSED = shutil.ignore_patterns("test", "idlelib", "tkinter", "lib2to3", "config-*", "*-packages", "*.opt-?.pyc")

home, stdlib = Path(sys.argv[1]), Path(sysconfig.get_path("stdlib"))
library = home / stdlib.parent.name / stdlib.name
shutil.copytree(stdlib, library, ignore=UNUSED)
for shared in stdlib.parent.glob("libpython*.so.*"):
    shutil.copy(shared, home)
shutil.copy(Path(sys.executable).resolve(), home / "python")
for package in Path(sysconfig.get_path("purelib")).iterdir():
    if package.name.startswith(tuple(PACKAGES.split())):
        (shutil.copytree if package.is_dir() else shutil.copy2)(package, library / package.name)
