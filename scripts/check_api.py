"""Compares the Go, C, Python and command APIs with their records in api/, where each line is a promise.

With --record it adds the new lines. It never drops one: to break a promise, delete its line by hand.
"""

import dataclasses
import enum
import importlib
import inspect
import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sandbox import CHECKOUT, prepare, run, stand_in

# Calls that between them print the JSON keys, on the files of the docs.
JSON_CALLS = """
demo -o out.nvdb
build tiles --voxel-size 0.5 --attributes count,color --crs EPSG:25832 --shift 1,2,3 --devices cpu -o survey.nvdb
sdf part.stl --voxel-size 0.1 -o part.nvdb
fuse kitchen --voxel-size 0.1 -o map.nvdb
info survey.nvdb --digest
info part.nvdb --digest
info smoke.nvdb
validate smoke.nvdb
convert survey.nvdb --crs EPSG:26910 -o elsewhere.nvdb
diff survey.nvdb elsewhere.nvdb
convert scan.nvdb -o out.ply
mesh part.nvdb --color value -o out.ply
render part.nvdb --color value --size 32x32 -o out.png
esdf map.nvdb --reach 0.5 -o out.nvdb
redistance part.nvdb -o out.nvdb
dilate a.nvdb --alloc-log log.csv -o out.nvdb
erode a.nvdb -o out.nvdb
refine a.nvdb -o out.nvdb
coarsen a.nvdb -o out.nvdb
clip a.nvdb --min 0,0,0 -o out.nvdb
merge a.nvdb b.nvdb -o out.nvdb
intersect a.nvdb b.nvdb -o out.nvdb
subtract a.nvdb b.nvdb -o out.nvdb
bench --workload frame --op build
bench --replay log.csv
"""


def go_api() -> list[str]:
    modules = [module.parent for module in (Path("go.mod"), *Path().glob("*/go.mod"))]
    return list(run("go", "run", "-tags", "tools", "./api/internal/list", *modules).splitlines())


def c_api() -> Iterator[str]:
    source = "".join(Path(header).read_text() for header in ("capi/voxtree.h", "capi/onnxruntime/voxtree_ort.h"))
    source = re.sub(r"/\*.*?\*/|\\\n", " ", source, flags=re.DOTALL)
    for name, meaning in re.findall(r"^#define (\S+?(?:\(.*?\))?) +(.*)", source, re.MULTILINE):
        yield f"#define {name}" + ("" if "(" in name or "VERSION" in name else f" {meaning.strip()}")
    text = " ".join(re.sub(r"^#.*", "", source, flags=re.MULTILINE).split())
    yield from re.findall(r"VOXTREE_\w+ = -?\d+|typedef \w+ \w+(?=;)", text)
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text):
        yield from (f"{name} field {i:02}: {field.strip()}" for i, field in enumerate(body.split(";")[:-1]))
    for result, name, parameters in re.findall(r"(?<=[;{] )([\w ]+[ *])(voxtree_\w+)\((.*?)\);", text):
        unnamed = re.sub(r"(?<=[ *])\w+(?=(\[\d*\])?(,|$))", "", parameters).replace(" ,", ",").strip()
        yield f"{name}({unnamed}) returns {result.strip()}"


def python_callable(name: str, function: Any) -> Iterator[str]:
    """Gives the parameters that a call must have in one line, and a line to each optional one."""
    required = []
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    for i, parameter in enumerate(parameters):
        text = str(parameter.replace(annotation=parameter.empty))
        if parameter.default is parameter.empty and not text.startswith("*"):
            required.append(text + "=" * (parameter.kind is parameter.KEYWORD_ONLY))
        else:
            place = f" at {i}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
            yield f"{name} takes {text}{place}"
    yield f"{name}({', '.join(required)})"


def python_class(name: str, kind: Any, public: list[str]) -> Iterator[str]:
    yield f"{name} is a class"
    if hasattr(kind, "_fields") and issubclass(kind, tuple):
        yield f"{name} unpacks to {', '.join(kind._fields)}"
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value}" for member in kind)
    unpromised = ["__new__", "__annotate__", "__getnewargs__"]
    if dataclasses.is_dataclass(kind) or name == "Array":  # only the package makes these, so that they can grow
        unpromised += ["__init__", "__setattr__", "__delattr__"]
    for base in kind.__mro__[:-1]:
        if base is not kind and (base.__name__ in public or base.__module__ == "builtins"):
            yield f"{name} extends {base.__name__}"
        if not base.__module__.startswith("voxtree"):
            continue
        for member in {*vars(base), *inspect.get_annotations(base)}:
            value = inspect.getattr_static(kind, member, None)
            function = getattr(value, "__func__", value)
            is_protocol = member.startswith("__") and member not in unpromised
            if inspect.isfunction(function) and function.__module__.startswith("voxtree"):
                if is_protocol or not member.startswith("_"):
                    yield from python_callable(f"{name}.{member}", function)
            elif not member.startswith("_"):
                yield f"{name}.{member}"


def python_api() -> Iterator[str]:
    sys.path.insert(0, str(Path("python").resolve()))
    voxtree = importlib.import_module("voxtree")
    for name in voxtree.__all__:
        value = getattr(voxtree, name)
        yield from (
            python_class(name, value, voxtree.__all__) if inspect.isclass(value) else python_callable(name, value)
        )


def json_keys(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from json_keys(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from json_keys(f"{path}[]", inner)


def flags(verb: str, *call: str) -> Iterator[str]:
    own = run("voxtree", *call, "--help").split("\nFlags:\n")[1].split("\n\n")[0]
    for short, name, value, usage in re.findall(r"^ +(?:(-\w), )?(--\S+)(?: (\S+))?  +(.*)", own, re.MULTILINE):
        if name != "--help":
            yield f"{verb} {name}" + " VALUE" * bool(value)
            if short:
                yield f"{verb} {name} is {short}"
            if re.fullmatch(r"[-a-z\d|]+", value):
                yield from (f"{verb} {name} {choice}" for choice in value.split("|"))
            # One default is a folder of the machine.
            if (default := re.search(r"\(default ([^\s/]+)\)$", usage)) and name != "--meshes":
                yield f"{verb} {name} defaults to {default[1]}"


def command_api() -> Iterator[str]:
    yield from flags("voxtree")
    for verb in re.findall(r"^(\w+)\t", run("voxtree", "__complete", ""), re.MULTILINE):
        yield verb
        yield from flags(verb, verb)
    shutil.copytree("given", ".", dirs_exist_ok=True)
    for call in JSON_CALLS.strip().splitlines():
        # diff's status is 1 for a difference. Any other failure shows as keys that have gone.
        for line in run("bash", "-c", f"voxtree {call} --json || true").splitlines():
            yield from json_keys(f"{call.split()[0]} --json prints ", json.loads(line))
    yield from json_keys("devices --json prints ", json.loads(run("voxtree", "devices", "--json")))
    with_gpu = run("go", "run", "-tags=cuda", "./cmd/voxtree", "devices", "--json", LD_LIBRARY_PATH=stand_in())
    yield from json_keys("devices --json prints ", json.loads(with_gpu))


def beam_api() -> Iterator[str]:
    """Reads the flags from the source, since linking the program takes long. The keys of index.json are tags in go.txt."""
    for name in re.findall(r'own\.\w+\((?:&[\w.]+, )?"([-\w]+)"', Path("beam/cmd/voxtree-beam/flags.go").read_text()):
        yield f"voxtree-beam --{name}"


def holds(name: str, present: set[str], record: bool) -> bool:
    file = CHECKOUT / "api" / f"{name}.txt"
    promised = set(file.read_text().splitlines())
    broken, new = promised - present, present - promised
    if broken:
        print(f"api/{file.name}: an incompatible change; keep these, and add beside them:", *sorted(broken), sep="\n  ")
    if record:
        file.write_text("".join(f"{line}\n" for line in sorted(promised | present)))
    elif new:
        print(f"api/{file.name}: these will be kept for good; record them with make api:", *sorted(new), sep="\n  ")
    return not broken and (record or not new)


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        apis = {"go": go_api(), "c": c_api(), "python": python_api(), "command": [*command_api(), *beam_api()]}
        results = [holds(name, set(lines), "--record" in sys.argv) for name, lines in apis.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
