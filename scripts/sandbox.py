"""A copy of the checkout in which checks use the product as people do, and leave nothing behind."""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
GIVEN = CHECKOUT / "scripts/testdata/docs"


class Failure(Exception):
    pass


def run(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Failure(f"{done.stdout}{done.stderr}exit status {done.returncode}")
    return done.stdout


def is_a_step_of_ci(command: str) -> bool:
    """A step may add settings to the command, and name the folder of tools in its own way."""
    steps = (CHECKOUT / ".ci/run").read_text().replace('"$tools/python"', ".tools/python")
    setting = r" \w+=\S+"
    return bool(re.search(rf"^step( env({setting})+)? {re.escape(command)}({setting})*$", steps, re.MULTILINE))


@functools.cache
def stand_in() -> str:
    """Returns the folder that, on LD_LIBRARY_PATH, gives any program a GPU."""
    return run("go", "run", "./cuda/internal/standin/where").strip()


def prepare(scratch: Path) -> None:
    """Goes into a copy of the checkout, with the command and the Python package built, and the given files made."""
    os.chdir(CHECKOUT)
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard").splitlines():
        if Path(name).is_file():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(name, scratch / name)
    os.chdir(scratch)
    os.environ["GOFLAGS"] = "-trimpath"  # so that the copy shares the checkout's build cache
    os.environ["GOBIN"] = f"{scratch}/installed"
    os.environ["PATH"] = f"{scratch}/bin:{os.environ['PATH']}"
    os.environ["PYTHONPATH"] = f"{scratch}/python"
    run("go", "build", "-o", "bin/", "./cmd/voxtree")
    run("env", "-C", "python", sys.executable, "setup.py", "build_ext", "--inplace")
    run(sys.executable, GIVEN / "files.py", "given")
