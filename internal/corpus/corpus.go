// Package corpus gives tests the golden files and real data that live outside
// the repository, in the folder that VOXTREE_TESTDATA names.
package corpus

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Path returns the path of a corpus file such as "golden/manifest.json".
// It skips the test if there is no corpus.
func Path(t testing.TB, name string) string {
	t.Helper()
	root := os.Getenv("VOXTREE_TESTDATA")
	if root == "" {
		t.Skip("set VOXTREE_TESTDATA to the absolute path of the test corpus to run this test")
	}
	return filepath.Join(root, filepath.FromSlash(name))
}

// Read returns the contents of a corpus file, unzipped if its name ends in ".gz".
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	if !strings.HasSuffix(name, ".gz") {
		return data
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(unzipped)
	}
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return data
}
