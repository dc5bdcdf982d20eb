#!/bin/sh
# build-peer.sh PREFIX PROGRAM compiles peer.cc against the OpenVDB 13, TBB and Boost
# headers in PREFIX, unless PROGRAM was made from the same source and library.
set -eu
source=$(dirname "$0")/peer.cc
inputs=$(cksum "$source" "$1"/include/openvdb/version.h)
if [ ! -x "$2" ] || [ "$(cat "$2.inputs" 2>/dev/null)" != "$inputs" ]; then
	"${CXX:-c++}" -std=c++17 -isystem "$1/include" "$source" -L"$1/lib" -Wl,-rpath,"$1/lib" -lopenvdb -ltbb -o "$2"
	echo "$inputs" >"$2.inputs"
fi
