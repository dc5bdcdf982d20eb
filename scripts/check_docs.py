"""Runs every command and snippet in README.md and docs/, or in the pages named, in a copy of the checkout.

A block may use the files and the names in scripts/testdata/docs. Go and C run on the stand-in GPU. The interpreter needs
setuptools and PyTorch, and ONNX Runtime's header and library under its prefix. docs/development.md has the rules.
"""

import re
import shutil
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import prose_commands
from sandbox import CHECKOUT, GIVEN, Failure, is_a_step_of_ci, prepare, run, stand_in

NEEDS_A_GPU = "# needs a GPU"
BLOCK = re.compile(r"^(?:<!-- run by (\S+) -->\n)? *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


@dataclass
class Block:
    page: str
    line: int
    language: str
    text: str
    run_by: str | None


def blocks_of(page: str) -> Iterator[Block]:
    text = (CHECKOUT / page).read_text()
    for found in BLOCK.finditer(text):
        yield Block(page, text.count("\n", 0, found.start(3)) + 1, found[2], textwrap.dedent(found[3]), found[1])
    prose = BLOCK.sub(lambda found: "\n" * found[0].count("\n"), text)
    for line, command in prose_commands.commands_in(prose):
        yield Block(page, line, "prose", command, None)


def in_order(pages: list[str]) -> Iterator[Block]:
    """A command may read what the one above it wrote. One that the prose repeats comes once."""
    seen = set()
    for page in pages:
        for block in sorted(blocks_of(page), key=lambda block: block.line):
            if block.language != "prose" or block.text not in seen:
                seen.add(block.text)
                yield block


def run_shell(block: Block) -> None:
    script = []
    for line in block.text.splitlines():
        command = line.split(" #")[0].strip()
        if line.endswith(NEEDS_A_GPU):
            script.append(f"{command} --help")  # still refuses a wrong flag
        elif not is_a_step_of_ci(command):
            script.append(line)
    run("bash", "-euxo", "pipefail", "-c", "\n".join(script))


def run_console(block: Block) -> None:
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.text, re.MULTILINE):
        printed = run("bash", "-c", f"{command} || true")
        if printed != shown:
            raise Failure(f"{command} prints:\n{printed}")


def go_function(block: Block) -> str:
    """Makes a test of a run of statements, which fails if any of them gives an error."""
    body = f"//line {block.page}:{block.line}\n"
    for statement in re.split(r"\n(?=\w)", block.text.rstrip()):
        assigned = re.match(r"([\w, ]+) :?= ", statement)
        names = [name for name in assigned[1].split(", ") if name != "_"] if assigned else []
        first, comment = re.split(r"(?=//[^\n]*$)|$", statement, maxsplit=1)
        body += f"{first}; check({', '.join(names)}) {comment}\n"
    name = re.sub(r"\W", "_", f"{block.page}_{block.line}")
    file = re.search(r'file, "(.*?)"', block.text)
    give = f'give("{block.page}", "{file[1] if file else ""}")'
    return f"func Test_{name}(*testing.T) {{ {give}; check(func() error {{\n{body}return nil }}()) }}\n"


def run_go(blocks: list[Block]) -> None:
    declarations = [b.text if re.match("func |type ", b.text) else go_function(b) for b in blocks]
    Path("docs_test.go").write_text((GIVEN / "given.go").read_text() + "\n".join(declarations))
    run("go", "test", "-vet=off", "-tags=cuda", "docs_test.go", LD_LIBRARY_PATH=stand_in())


def run_c(block: Block) -> None:
    source = (
        f'{(GIVEN / "given.c").read_text()}void snippet(void) {{\n#line {block.line} "{block.page}"\n{block.text}}}\n'
    )
    Path("snippet.c").write_text(source)
    headers = ["-Icapi", "-Icapi/onnxruntime", f"-I{sys.prefix}/include/onnxruntime/core/session"]
    libraries = ["python/voxtree/libvoxtree.so", f"{sys.prefix}/lib/libonnxruntime.so", "-Wl,--allow-shlib-undefined"]
    strict = ["-Wall", "-Werror", "-Wno-unused"]
    run("cc", *strict, *headers, "snippet.c", "capi/onnxruntime/voxtree_ort.c", *libraries, "-o", "snippet")
    run("./snippet", LD_LIBRARY_PATH=f"{stand_in()}:python/voxtree:{sys.prefix}/lib")


def run_python(block: Block) -> None:
    # PyTorch does not run on the stand-in, so what needs a GPU runs on the CPU.
    text = block.text.replace('"cuda"', '"cpu"') if NEEDS_A_GPU in block.text else block.text
    run(sys.executable, "-c", (GIVEN / "given.py").read_text() + text)


def run_block(block: Block) -> None:
    match block.language:
        case _ if block.run_by:
            if not (CHECKOUT / block.run_by).is_file():
                raise Failure(f"there is no {block.run_by}")
        case "sh":
            run_shell(block)
        case "console":
            run_console(block)
        case "c":
            run_c(block)
        case "python":
            run_python(block)
        case "prose":
            prose_commands.check(block.text)
        case "go" | "text":
            pass
        case _:
            raise Failure("name the block's language: sh, console, go, c, python, or text for what is no code")


def main() -> int:
    pages = sys.argv[1:] or ["README.md", *sorted(f"docs/{page.name}" for page in CHECKOUT.glob("docs/*.md"))]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        blocks = list(in_order(pages))
        for block in [*blocks, None]:
            shutil.copytree("given", ".", dirs_exist_ok=True)
            place, start = f"{block.page}:{block.line}" if block else "all Go", time.monotonic()
            try:
                if block:
                    run_block(block)
                else:
                    run_go([each for each in blocks if each.language == "go"])
            except Failure as failure:
                failures += 1
                print(f"FAIL {place}\n{failure}", flush=True)
            if (seconds := time.monotonic() - start) > 5:
                print(f"slow {place}: {seconds:.0f} s", flush=True)
    print(f"{len(blocks)} blocks and commands, {failures} failures")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
