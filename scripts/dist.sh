#!/usr/bin/env bash
# Fills the folder $1 with what people without Go need: the command for each platform,
# the wheel, and their checksums. It runs on Linux, whose own command has the GPU backend.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}
python=${PYTHON:-python3}
dist=$(realpath -m "${1:?give the folder to fill}")
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}
scratch=$(mktemp -d)
wheel_licenses=python/voxtree/THIRD-PARTY.txt
trap 'rm -rf "$scratch" "$wheel_licenses"' EXIT

fail() {
	echo "dist: $*" >&2
	exit 1
}

host=$("$go" env GOHOSTOS)/$("$go" env GOHOSTARCH)
[[ $host == linux/* ]] || fail "the GPU backend and the wheel need Linux to build on"
"$python" -c 'import pip, setuptools.command.bdist_wheel' 2>/dev/null ||
	fail "$python cannot build the wheel; set PYTHON to an interpreter with pip and setuptools 70.1 or later"

version=$(sed -n 's/^#define VOXTREE_VERSION_[A-Z]* //p' capi/voxtree.h | paste -sd.)
grep -qxF "__version__ = \"$version\"" python/voxtree/__init__.py ||
	fail "capi/voxtree.h has version $version and python/voxtree/__init__.py has another; make them agree"
# Only the tagged commit, unchanged, bears the bare number.
stamp=v$version
if [[ $(git describe --tags --match "$stamp" --dirty 2>/dev/null) != "$stamp" ]]; then
	stamp+=+$(git describe --always --exclude '*' --dirty=.dirty)
fi

# licenses prints the terms of all that is linked into a package, which ask to go along with it:
# those of Go, and those in each linked package's folder or above it in its module.
licenses() {
	local linked module root folder file
	linked=$("$go" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' "$@")
	root=$("$go" env GOROOT)
	printf '%s\n' "$("$go" env GOVERSION)|$root|$root" "$linked" | while IFS='|' read -r module root folder; do
		compgen -G "$root/LICEN[CS]E*" >/dev/null || compgen -G "$root/COPYING*" >/dev/null ||
			fail "$root has no licence file; find the terms of $module before you pass it on"
		while [[ $folder == "$root"* ]]; do
			for file in "$folder"/{LICEN[CS]E*,COPYING*,NOTICE*,PATENTS*,THIRD_PARTY_LICENSES/*}; do
				[[ ! -f $file ]] || echo "$module${file#"$root"}|$file"
			done
			folder=${folder%/*}
		done
	done | sort -u | while IFS='|' read -r module file; do
		printf '==== %s ====\n\n%s\n\n' "$module" "$(<"$file")"
	done
}

# pack leaves an archive of one platform's command in $scratch/out.
pack() (
	export GOOS=${1%/*} GOARCH=${1#*/} CGO_ENABLED=0
	name=voxtree-$version-$GOOS-$GOARCH tags=
	if [[ $1 == "$host" ]]; then
		CGO_ENABLED=1 tags=cuda
	fi
	"$go" build -trimpath -tags "$tags" -ldflags "-s -w -X main.release=$stamp" -o "$scratch/$name/" ./cmd/voxtree
	licenses -tags "$tags" ./cmd/voxtree >"$scratch/$name/THIRD-PARTY.txt"
	git ls-files -z README.md docs ':!docs/testdata' | xargs -0 cp --parents -t "$scratch/$name"
	if [[ $GOOS == windows ]]; then
		"$python" -m zipfile -c "$scratch/out/$name.zip" "$scratch/$name"
	else
		tar -czf "$scratch/out/$name.tar.gz" --owner=0 --group=0 -C "$scratch" "$name"
	fi
	if [[ $1 == "$host" ]]; then
		"$scratch/$name/voxtree" --version | grep -F "$stamp (" | grep -F 'cpu and cuda' ||
			fail "the command for $host lacks its version or the GPU backend"
	fi
)

mkdir "$scratch/out"
for platform in $platforms; do
	pack "$platform"
done
rm -rf python/build
CGO_ENABLED=1 licenses -tags cuda ./capi >"$wheel_licenses"
GO=$go "$python" -m pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir "$scratch/out" ./python
"$python" -m zipfile -l "$scratch"/out/*.whl | grep -F voxtree/THIRD-PARTY.txt >/dev/null || fail "the wheel lacks THIRD-PARTY.txt"
(cd "$scratch/out" && sha256sum voxtree-* >SHA256SUMS)

mkdir -p "$dist"
rm -f "$dist"/voxtree-*
mv "$scratch"/out/* "$dist"
du -h "$dist"/*
