"""Checks the commands that stand in the docs' sentences and tables. docs/development.md has the rules."""

import functools
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sandbox import CHECKOUT, Failure, is_a_step_of_ci, run

GPU_MARK = " (needs a GPU)"
PROGRAM = r"(\w+=\S+ )*((voxtree|go|make|bash|pip|pytest|python) |[\w./]+/[-\w]+\.sh\b)|\w+=\$\("
# With a placeholder, or with no operand and no value.
INCOMPLETE = r"voxtree (.*[ \[])?[A-Z]+\b(?!:)|voxtree (?!devices)\w+( -\S+)*$"
# A line of results, from go test -bench, voxtree bench or a comparison with a peer.
FIRST_RESULT = r"Benchmark.* ns/op|[-\w]+ +[-\w]+ +\d+\.\d{3} |.*\d +\d+\.\dx\b"

# .ci/run does what these do, under another name.
DONE_BY_CI = r"make (test|test-cuda|capi|api)$|bash \.ci/run$|pip install \./python$"
# A release's files are written once, so this runs in a further copy that lacks them.
AS_BEFORE_THE_RELEASE = """copy=$(mktemp -d) && git -C {checkout} ls-files -z | xargs -0 cp --parents -t "$copy" &&
    cd "$copy" && git init -q && rm -r api/testdata/v* python/tests/released/* && make release-files"""
# The record lacks cobra's and Beam's own flags, and Beam's are spelt with underscores.
FOREIGN_FLAG = r"--(help|runner|\w+_\w+)\b"


@functools.cache
def verbs() -> list[str]:
    return re.findall(r"^(\w+)\t", run("voxtree", "__complete", ""), re.MULTILINE)


def commands_in(prose: str) -> Iterator[tuple[int, str]]:
    """Gives the line of each command, and the command with its mark, if it has one."""
    for found in re.finditer(r"`([^`]+)`(\s\(needs\sa\sGPU\))?", prose):
        text = " ".join(found[1].replace(r"\|", "|").split())
        if re.match(rf"{PROGRAM}|({'|'.join(verbs())}) |--[a-z]", text):
            yield prose.count("\n", 0, found.start()) + 1, text + GPU_MARK * bool(found[2])


def require_flags(words: list[str], usage: str) -> None:
    for flag in re.findall(r"(?:^|[ \[])(--?[a-z][-\w]*)", " ".join(words)):
        if not re.search(rf" {flag}(?![-\w])", usage):
            raise Failure(f"there is no flag {flag}")


def value_of(flag: str, words: list[str]) -> str:
    return words[words.index(flag) + 1] if flag in words[:-1] else ""


def check_verb(words: list[str]) -> None:
    verb = [word for word in words[:1] if word != "VERB" and not word.startswith("-")]
    if verb and verb[0] not in verbs():
        raise Failure(f"there is no verb {verb[0]}")
    usage = run("voxtree", *verb, "--help")
    require_flags(words, usage)
    for flag in "--op", "--workload":
        for name in re.findall(r"[-a-z\d]+", value_of(flag, words)):
            if not re.search(rf"{flag} NAMES .* {name}(,|$)", usage, re.MULTILINE):
                raise Failure(f"{flag} has no {name}")


def check_go_test(words: list[str]) -> None:
    folders = [Path(value_of("-C", words), word) for word in words if word.startswith("./") and "..." not in word]
    source = "".join(file.read_text() for folder in folders for file in folder.glob("*_test.go"))
    for flag, kinds in ("-run", "Test|Example|Fuzz"), ("-bench", "Benchmark"):
        names = re.findall(rf"^func ((?:{kinds})\w*)", source, re.MULTILINE)
        for pattern in value_of(flag, words).split("/")[0].split("|"):
            if pattern not in ("", "^$") and not any(re.search(pattern, name) for name in names):
                raise Failure(f"{flag} {pattern} matches nothing in {', '.join(map(str, folders))}")


def check_names(words: list[str]) -> None:
    match words:
        case ["voxtree", *rest]:
            check_verb(rest)
        case ["go", "test", *rest]:
            check_go_test(rest)
        case ["make", *rest]:
            run("make", "--dry-run", *rest)
        case ["python", script, *rest]:
            require_flags(rest, run(sys.executable, script, "--help"))
        case [script, *rest] if script.startswith("bench/peers/") and rest:
            require_flags(rest, run("bash", "-c", f"go run ./{Path(script).parent} -help 2>&1"))
    for word in words:
        if re.fullmatch(r"[-\w./]+\.(sh|py)|\./[\w/-]+", word) and not Path(value_of("-C", words), word).exists():
            raise Failure(f"there is no {word}")


def run_until(command: str, enough: str) -> None:
    """Runs a command to its end, or until it prints a line that matches enough."""
    printed = ""
    with (
        tempfile.TemporaryDirectory() as scratch,  # for what a killed command leaves
        subprocess.Popen(
            ["bash", "-c", command],
            env=os.environ | {"TMPDIR": scratch},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        ) as process,
    ):
        for line in process.stdout or ():
            if re.match(enough, line):
                os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
                return
            printed += line
    if process.returncode or "no tests to run" in printed:
        raise Failure(f"{printed}exit status {process.returncode}")


def check(text: str) -> None:
    command = re.sub(r"^(\w+)=N ", r"\1=2 ", text.removesuffix(GPU_MARK))
    if command.startswith("--"):
        if not re.match(FOREIGN_FLAG, command):
            require_flags([command], (CHECKOUT / "api/command.txt").read_text())
        return
    words = [word for word in shlex.split(command) if not re.match(r"[A-Z_]+=", word)]
    is_bare_verb = words[0] in verbs()
    check_names(["voxtree"] * is_bare_verb + words)

    needs_a_gpu = re.search(r"--backend cuda|-tags cuda.* -bench ", command) or text.endswith(GPU_MARK)
    is_a_mention = is_bare_verb or re.match(INCOMPLETE, command)
    if needs_a_gpu or is_a_mention or is_a_step_of_ci(command) or re.match(DONE_BY_CI, command):
        return
    if command == "make release-files":
        run_until(AS_BEFORE_THE_RELEASE.format(checkout=shlex.quote(str(CHECKOUT))), FIRST_RESULT)
    elif words[:2] != ["go", "test"]:
        run_until(command, FIRST_RESULT)
    elif "-bench" in words:
        run_until(f"{command} -run '^$' -benchtime 1x", FIRST_RESULT)
    else:
        run_until(f"{command} -v -count 1", r"=== RUN +[^/]+" + "/[^/]+" * value_of("-run", words).count("/"))
