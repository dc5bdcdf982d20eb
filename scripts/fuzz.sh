#!/usr/bin/env bash
# Runs every fuzz target of the module, one by one, for the count or time in $1.
set -euo pipefail
cd "$(dirname "$0")/.."
go=${GO:-go}

# `go test -list` prints a package's targets, and then its "ok" line.
targets=$("$go" test -list '^Fuzz' ./... |
	awk '/^Fuzz/ { names[++n] = $1 } /^ok/ { for (i = 1; i <= n; i++) print $2, names[i]; n = 0 }')
if [[ -z $targets ]]; then
	echo "fuzz.sh: found no fuzz target" >&2
	exit 1
fi
while read -r package target; do
	echo "$target"
	"$go" test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 100x "$package" </dev/null
done <<<"$targets"
