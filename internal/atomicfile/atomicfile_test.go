//go:build linux || darwin

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, path, contents string) *File {
	t.Helper()
	f, err := Create(path)
	succeed(t, err)
	_, err = f.Write([]byte(contents))
	succeed(t, err)
	return f
}

func expect(t *testing.T, path, contents string, files int) {
	t.Helper()
	got, err := os.ReadFile(path)
	entries, listErr := os.ReadDir(".")
	succeed(t, err, listErr)
	if string(got) != contents || len(entries) != files {
		t.Errorf("%s holds %q among %v; want %q among %d files", path, got, entries, contents, files)
	}
}

func modeOf(t *testing.T, path string) fs.FileMode {
	t.Helper()
	info, err := os.Lstat(path)
	succeed(t, err)
	return info.Mode()
}

func TestOldFileStaysUntilCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("n", 255) // leaves no room for a suffix
	succeed(t, os.WriteFile(name, []byte("old"), 0o600), os.Chmod(name, 0o662), Check(name))
	begin(t, name, "discarded").Discard()
	f := begin(t, name, "new")
	expect(t, name, "old", 2)
	succeed(t, f.Commit())
	f.Discard()
	expect(t, name, "new", 1)
	if mode := modeOf(t, name); mode != 0o662 {
		t.Errorf("the mode is %v, not that of the old file", mode)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.MkdirAll("deep/er", 0o755), os.Symlink("deep/er", "short"), os.Symlink("../target", "deep/er/link"))
	if !Same("short/link", "deep/target") || Same("short/link", "target") {
		t.Error("Same does not follow a dangling link as the system does")
	}
	succeed(t, begin(t, "short/link", "new").Commit())
	expect(t, "deep/target", "new", 2)
}

func TestPipeIsWrittenAndNotReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, syscall.Mkfifo("pipe", 0o600), Check("pipe"))
	received := make(chan []byte)
	go func() {
		contents, _ := os.ReadFile("pipe")
		received <- contents
	}()
	succeed(t, begin(t, "pipe", "new").Commit())
	if got, mode := <-received, modeOf(t, "pipe"); string(got) != "new" || mode&fs.ModeNamedPipe == 0 {
		t.Errorf("read %q from a file of mode %v", got, mode)
	}
}

func TestRefusals(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.WriteFile("locked", []byte("old"), 0o444), os.Symlink("loop", "loop"))
	for path, want := range map[string]string{
		".": "is a folder", "absent/out": "create its folder", "locked": "read-only", "locked/out": "not a directory", "loop": "links",
	} {
		if err := Check(path); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%q) = %v, want %q", path, err, want)
		}
	}
	expect(t, "locked", "old", 2)
}
