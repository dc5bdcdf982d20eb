package main

import (
	"errors"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/voxtree/voxtree/grid"
)

func TestInfoRefusesDamagedFiles(t *testing.T) {
	inEmptyFolder(t)
	put(t, "in.ply", plyOf(grid.Vec3{}))
	voxtree(t, "build in.ply --voxel-size 1 -o whole.nvdb").succeeds()
	whole := get(t, "whole.nvdb")
	for _, size := range []int{0, 5, 16, 100, 500, 1000, len(whole) / 2, len(whole) - 1} {
		put(t, "cut.nvdb", whole[:size])
		voxtree(t, "info --json cut.nvdb").fails(exitFailure, "cut.nvdb", "truncated")
	}
	voxtree(t, "info in.ply").fails(exitFailure, "in.ply", ".nvdb")
	voxtree(t, "info absent.nvdb").fails(exitFailure, "absent.nvdb", "check the name")
	voxtree(t, "info .").fails(exitFailure, "folder")
	voxtree(t, "info whole.nvdb --memory-limit 64KiB").fails(exitFailure, "whole.nvdb", "limit of 64 KiB", "raise --memory-limit")
}

func TestNamesCannotControlTheTerminal(t *testing.T) {
	inEmptyFolder(t)
	const name = "é\x1b[2J\a\r\n\x7f\u009b\u202e\U000e0001\"\\\xff"
	put(t, "in.ply", plyOf(grid.Vec3{}))
	voxtree(t, "build in.ply --voxel-size 1 -o out.nvdb --name", name).succeeds()
	for _, o := range []outcome{voxtree(t, "info out.nvdb"), voxtree(t, "info out.nvdb --json"), voxtree(t, "info", name),
		voxtree(t, "validate out.nvdb"), voxtree(t, "validate out.nvdb --json"), voxtree(t, "convert out.nvdb --grid other -o a.ply"), voxtree(t, "", name)} {
		printed := o.stdout + o.stderr
		mentions(t, printed, "é")
		if !utf8.ValidString(printed) || strings.ContainsFunc(printed, func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' }) {
			t.Errorf("printed %q", printed)
		}
	}
	voxtree(t, "info", name).fails(exitFailure)
	equal(t, "name", describeOnly(t, "out.nvdb").Name, strings.ToValidUTF8(name, "\ufffd"))
}

func TestJSONStaysValidWithAnInfiniteBox(t *testing.T) {
	inEmptyFolder(t)
	put(t, "in.ply", plyOf(grid.Vec3{1e308, 0, 0}))
	voxtree(t, "build in.ply --voxel-size 1e308,1,1 -o out.nvdb").succeeds()
	described := parsed[goldenFile](voxtree(t, "info --json out.nvdb")).Grids[0]
	equal(t, "world box", described["world_bbox"], any([]any{[]any{1e308, 0.0, 0.0}, []any{nil, 1.0, 1.0}}))
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestAResultThatCannotBePrintedIsAFailure(t *testing.T) {
	var stderr strings.Builder
	status := run(t.Context(), []string{"devices"}, brokenWriter{}, &stderr)
	outcome{t: t, status: status, stderr: stderr.String()}.fails(exitFailure, "no space left")
}
