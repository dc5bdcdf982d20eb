// Package fuzz holds voxtree's fuzz targets and has no API of its own.
//
// "go test" runs each target on its seeds. To search for new failures, name one:
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzPLY$' -fuzztime 30s
//
// An input that fails is saved under testdata/fuzz. Commit it with the fix, and
// it is a test from then on.
package fuzz
