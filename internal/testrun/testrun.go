// Package testrun tells tests what kind of run they are in.
package testrun

import (
	"flag"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
)

// IsFull reports whether the slow cases are wanted: with VOXTREE_FULL=1, or with the corpus.
func IsFull() bool { return os.Getenv("VOXTREE_FULL") == "1" || os.Getenv("VOXTREE_TESTDATA") != "" }

// Shorten turns -short on until the end of the test.
func Shorten(t testing.TB) {
	set := func(short bool) {
		if err := flag.Set("test.short", strconv.FormatBool(short)); err != nil {
			t.Fatal(err)
		}
	}
	before := testing.Short()
	t.Cleanup(func() { set(before) })
	set(true)
}

// HasRaceDetector reports whether the test was built with -race.
func HasRaceDetector() bool {
	build, known := debug.ReadBuildInfo()
	return known && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
