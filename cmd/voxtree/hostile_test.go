package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/voxtree/voxtree/internal/testrun"
)

func TestFalseCountsAndEndlessLinesTakeLittleMemory(t *testing.T) {
	const huge, long = 4_000_000_000, 96 << 20
	ply := func(encoding string, count int) string {
		return fmt.Sprintf("ply\nformat %s 1.0\nelement vertex %d\nproperty float x\nproperty float y\nproperty float z\nend_header\n", encoding, count)
	}
	pcd := func(encoding string, count int) string {
		return fmt.Sprintf("VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH %d\nHEIGHT 1\nPOINTS %[1]d\nDATA %s\n", count, encoding)
	}
	npy := func(fortran string) string {
		return fmt.Sprintf("\x93NUMPY\x01\x00v\x00%-117s\n", fmt.Sprintf("{'descr': '<f8', 'fortran_order': %s, 'shape': (%d, 3), }", fortran, huge))
	}
	words := func(values ...uint32) string {
		encoded, _ := binary.Append(nil, binary.LittleEndian, values)
		return string(encoded)
	}
	few := strings.Repeat("\x00", 240)
	files := map[string][]byte{
		"count.las":      []byte(string(lasHeader("", huge)) + few),
		"count.ply":      []byte(ply("binary_little_endian", huge) + few),
		"vast.ply":       []byte(ply("ascii", 1<<62) + "1 2 3\n"),
		"count.pcd":      []byte(pcd("binary", huge) + few),
		"compressed.pcd": []byte(pcd("binary_compressed", 300_000_000) + words(3_000_000_000, 3_600_000_000) + few),
		"count.npy":      []byte(npy("False") + few),
		"fortran.npy":    []byte(npy("True") + few),
		"count.stl":      []byte(few[:80] + words(huge) + few),
	}
	// A gzip file may have several members, so the line is compressed once.
	endless := bytes.Repeat(gzipped(t, bytes.Repeat([]byte("1"), 1<<20)), long>>20)
	for name, start := range map[string]string{
		"line.csv": "x,y,z\n1,2,", "line.xyz": "", "line.obj": "v 1 2 ", "line.stl": "solid a\nfacet normal ",
		"header.ply": "ply\ncomment ", "line.ply": ply("ascii", 1), "header.pcd": "# ", "line.pcd": pcd("ascii", 1),
	} {
		files[name+".gz"] = append(gzipped(t, []byte(start)), endless...)
	}
	for name, contents := range files {
		t.Run(name, func(t *testing.T) {
			inEmptyFolder(t)
			put(t, name, contents)
			cause := "truncated"
			if strings.HasSuffix(name, ".gz") {
				cause = "limit"
			}
			_, wait := start(t, "build "+name+" --voxel-size 1 --backend cpu -o out.nvdb", peakFile+"=peak")
			wait().fails(exitFailure, name, cause)
			folderHolds(t, min(name, "peak"), max(name, "peak"))
			var peak int
			_, err := fmt.Sscan(string(get(t, "peak")), &peak)
			if must(t, err); peak > long && runtime.GOOS == "linux" && !testrun.HasRaceDetector() {
				t.Errorf("%d bytes were resident", peak)
			}
		})
	}
}
