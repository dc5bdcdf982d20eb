#!/bin/sh
# Times occupancy mapping against OctoMap. Arguments go to the driver: try -help.
#
# Needs a C++17 compiler, the corpus in VOXTREE_TESTDATA, and OctoMap: Debian's
# liboctomap-dev, or an installation that OCTOMAP_PREFIX names.
set -eu
cd "$(dirname "$0")/../../.."

if [ -z "${VOXTREE_TESTDATA:-}" ]; then
	echo "OctoMap left out: set VOXTREE_TESTDATA to the corpus" >&2
	exit 0
fi
prefix=${OCTOMAP_PREFIX:-/usr}
if ! echo '#include <octomap/OcTree.h>' | "${CXX:-c++}" -I"$prefix/include" -E -x c++ - >/dev/null 2>&1; then
	echo "no OctoMap; install it, as with: apt-get install liboctomap-dev, or set OCTOMAP_PREFIX" >&2
	exit 1
fi

mkdir -p build
"${CXX:-c++}" -std=c++17 -O3 -march=native -DNDEBUG -I"$prefix/include" bench/peers/octomap/peer/peer.cc \
	-L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -loctomap -loctomath -o build/octomap-peer
exec go run ./bench/peers/octomap -peer build/octomap-peer -sweep "$VOXTREE_TESTDATA/data/scans/kitti_000000.bin" "$@"
