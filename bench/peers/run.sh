#!/bin/sh
# Times the CPU backend against OpenVDB. Arguments go to the driver: try -help, or
#
#	run.sh -ops dilate26 -workloads frame,shell
#
# Needs a C++17 compiler. OPENVDB_PREFIX names an installation of OpenVDB, TBB
# and the Boost headers; without it, micromamba puts one in .tools/openvdb.
set -eu
cd "$(dirname "$0")/../.."

prefix=${OPENVDB_PREFIX:-$PWD/.tools/openvdb}
if [ ! -f "$prefix/include/openvdb/openvdb.h" ]; then
	if [ -n "${OPENVDB_PREFIX:-}" ] || ! command -v micromamba >/dev/null; then
		echo "no OpenVDB in $prefix; set OPENVDB_PREFIX to one, or unset it and install micromamba" >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge openvdb tbb-devel libboost-headers >&2
fi

peer=build/openvdb-peer
mkdir -p build
"${CXX:-c++}" -std=c++17 -O3 -march=native -DNDEBUG -isystem "$prefix/include" bench/peers/openvdb/peer.cc \
	-L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lopenvdb -ltbb -pthread -o "$peer"
exec go run ./bench/peers -peer "$peer" -tbbmalloc "$prefix/lib/libtbbmalloc_proxy.so.2" "$@"
