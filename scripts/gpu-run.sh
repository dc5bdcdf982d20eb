#!/usr/bin/env bash
# The run.sh of a GPU bundle. It carries on after a step fails, since time on a
# GPU is dear, and then exits 1.
set -uo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
results=${RESULTS:-$bundle}
python=${PYTHON:-python3}
read -ra test_flags <<<"${TESTFLAGS:-}"
read -ra sanitizer_flags <<<"${SANITIZERFLAGS:-}"
read -ra pytest_flags <<<"${PYTESTFLAGS:-}"
read -ra bench_flags <<<"${BENCHFLAGS:-}"

export VOXTREE_FULL=1 VOXTREE_REQUIRE_GPU=1
if [[ -d $bundle/corpus ]]; then
	export VOXTREE_TESTDATA=$bundle/corpus
fi

usage() {
	cat >&2 <<-'END'
		usage: run.sh [STEP...]        with no step: test sanitize bench python
		  test       test-cuda test-voxtree test-cpu test-conformance test-capi (TESTFLAGS adds Go's flags, such as -test.v)
		  sanitize   memcheck racecheck initcheck      (SANITIZERFLAGS)
		  bench      writes bench.jsonl and fusion.txt to $RESULTS (BENCHFLAGS)
		  python     the wheel's GPU tests, benchmark  (PYTESTFLAGS; PYTHON needs pytest, PyTorch and CuPy)
	END
	exit 2
}

run_tests() { (cd "$bundle/packages/$1" && "$bundle/$1.test" -test.timeout 20m -test.skip StandIn "${test_flags[@]}"); }

sanitize() (
	cd "$bundle/packages/cuda" || exit
	if ! "$bundle/cuda.test" -test.list Sanitized | grep Sanitized >/dev/null; then
		echo "cuda.test has no test for the sanitizer" >&2
		exit 1
	fi
	tests=(-test.run Sanitized)
	if [[ $1 == racecheck ]]; then
		# It is a hundred times slower than the others, so it takes the worked cases and each operation once.
		tests=(-test.run 'Sanitized/^examples$|Sanitized/^fusion$/^trials$//dirty_memory|Sanitized/(operations|trials)//dirty_memory|Sanitized/_(grid|array|meshes)/^trials$//dirty_memory')
	fi
	compute-sanitizer --tool "$1" --error-exitcode 1 "${sanitizer_flags[@]}" "$bundle/cuda.test" -test.short "${tests[@]}" "${test_flags[@]}"
)

bench() {
	"$bundle/voxtree" bench --backend cuda --json "${bench_flags[@]}" | tee "$results/bench.jsonl" &&
		"$bundle/cuda.test" -test.run '^$' -test.bench Fusion -test.benchtime 1x | tee "$results/fusion.txt"
}

unpack_wheel() { cd "$bundle/python" && "$python" -m zipfile -e voxtree-*.whl site; }

run_capi() (unpack_wheel && LD_LIBRARY_PATH=$PWD/site/voxtree${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$bundle/capi.test")

run_python() (
	unpack_wheel || exit
	export PYTHONPATH=$PWD/site
	"$python" benchmarks/frame.py --voxtree "$bundle/voxtree" | tee "$results/python-frame.txt"
	timed=$?
	"$python" -m pytest -q -k gpu -rfEP --tb=short "${pytest_flags[@]}" && exit "$timed"
)

(($#)) || set -- test sanitize bench python
steps=()
for step; do
	case $step in
	test) steps+=(test-cuda test-voxtree test-cpu test-conformance test-capi) ;;
	sanitize) steps+=(memcheck racecheck initcheck) ;;
	test-cuda | test-voxtree | test-cpu | test-conformance | test-capi | memcheck | racecheck | initcheck | bench | python) steps+=("$step") ;;
	*) usage ;;
	esac
done

if [[ -f $bundle/programs.tar.xz ]]; then
	tar -xJf "$bundle/programs.tar.xz" -C "$bundle" && rm "$bundle/programs.tar.xz"
fi
"$bundle/voxtree" devices
failed=()
for step in "${steps[@]}"; do
	echo "== $step"
	case $step in
	test-capi) run_capi ;;
	test-*) run_tests "${step#test-}" ;;
	*check) sanitize "$step" ;;
	bench) bench ;;
	python) run_python ;;
	esac || failed+=("$step")
done
if ((${#failed[@]})); then
	echo "failed: ${failed[*]}"
	exit 1
fi
echo "passed: ${steps[*]}"
