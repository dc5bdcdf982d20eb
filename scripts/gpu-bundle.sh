#!/usr/bin/env bash
# Gathers in the folder $1 what a GPU machine without Go needs for the tests and
# the benchmark. The corpus goes along if VOXTREE_TESTDATA names it.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}
bundle=${1:?give the folder to fill}
flags=(-tags cuda -ldflags '-s -w')
export CGO_ENABLED=1

# take copies a file or a folder into the bundle, writable whatever its source is.
take() {
	mkdir -p "$(dirname "$bundle/$2")"
	cp -RL --no-preserve=mode "$1" "$bundle/$2"
}

mkdir -p "$bundle"
rm -rf "${bundle:?}"/{corpus,packages,python,programs.tar.xz}
"$go" build "${flags[@]}" -o "$bundle/voxtree" ./cmd/voxtree
for package in cuda cmd/voxtree cpu conformance; do
	name=$(basename "$package")
	"$go" test -c "${flags[@]}" -o "$bundle/$name.test" "./$package"
	mkdir -p "$bundle/packages/$name"
	if [[ -d $package/testdata ]]; then
		take "$package/testdata" "packages/$name/testdata"
	fi
done
make capi GO="$go"
# The C tests will run on the wheel's copy of the library.
"${CC:-cc}" -O1 -std=gnu11 -Icapi capi/tests/*.c -Lbuild -lvoxtree -lm -ldl -pthread -o "$bundle/capi.test"
# The programs are most of the bundle, and a large window stores their kernels once. run.sh unpacks them.
(cd "$bundle" && tar -c --remove-files voxtree ./*.test | xz --lzma2=preset=1,dict=64MiB >programs.tar.xz)
install -m 755 scripts/gpu-run.sh "$bundle/run.sh"

for folder in tests examples benchmarks pyproject.toml; do take "python/$folder" "python/$folder"; done
python=${PYTHON:-python3}
if ! GO=$go "$python" -m pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir "$bundle/python" ./python; then
	echo "the bundle has no wheel, so its steps python and test-capi will fail; set PYTHON to an interpreter with pip and setuptools 70.1" >&2
fi

if [[ -n ${VOXTREE_TESTDATA:-} ]]; then
	for folder in golden bench data; do take "$VOXTREE_TESTDATA/$folder" "corpus/$folder"; done
fi
du -sh "$bundle"
