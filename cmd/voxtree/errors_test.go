package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/alloc"
)

func TestOurRemedyReplacesAnyAdvice(t *testing.T) {
	capped := &alloc.OutOfMemoryError{Size: 100, Limit: 64, Err: errors.New("whose cap that is")}
	for want, err := range map[string]error{
		"op: too large: out of host memory: asked for 100 bytes with 0 bytes in use and a limit of 64 bytes; do less, or raise --memory-limit": fmt.Errorf(
			"op: %w", fmt.Errorf("too large; call This; or That: %w", capped)),
		"out of host memory: asked for 100 bytes: no pages; do less, or use a machine with more memory": &alloc.OutOfMemoryError{Size: 100, Err: errors.New("no pages")},
		"out of memory for nodes; do less": fmt.Errorf("%w for nodes; call This", alloc.ErrOutOfMemory),
	} {
		equal(t, "message", withMemoryRemedy(err, 64, "do less").Error(), want)
	}
}

// The library's real errors must keep to the form that causeOf takes apart.
func TestRealShortagesGiveOnlyOurAdvice(t *testing.T) {
	inEmptyFolder(t)
	put(t, "a; b.ply", plyOf(lattice(30, 10_000)...))
	putGrids(t, "a; b.nvdb", sketch{voxels: cube})
	for line, file := range map[string]string{
		"build --voxel-size 1 -o out.nvdb --memory-limit 2GiB":  "a; b.ply",
		"build --voxel-size 1 -o out.nvdb --memory-limit 64KiB": "a; b.ply",
		"refine --factor 99 -o out.nvdb --memory-limit 4MiB":    "a; b.nvdb",
		"info --memory-limit 64KiB":                             "a; b.nvdb",
	} {
		o := voxtree(t, line, file)
		o.fails(exitFailure, file, "asked for", "raise --memory-limit")
		said := strings.ReplaceAll(o.stderr, file, "")
		if strings.Count(said, ";") != 1 || strings.Contains(said, "voxel size") || strings.Contains(said, "budget") {
			t.Errorf("%s gave the library's advice: %s", line, o.stderr)
		}
	}
}
