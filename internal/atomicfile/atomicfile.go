// Package atomicfile writes files that appear whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// File is an output that stays under a temporary name, beside its place, until
// Commit. A device or a pipe cannot be replaced, and is written directly.
type File struct {
	path   string // as the caller gave it
	target string // with links followed; empty if the file is written directly
	file   *os.File
	ended  bool
	failed error // of the first write that fell short
}

// Check reports why Create would fail, and leaves nothing behind. With it, a
// file need not exist during long work, where a kill would strand it.
func Check(path string) error {
	if old, err := os.Stat(path); err == nil && isStream(old) {
		return nil // to open and close a pipe would end it
	}
	f, err := Create(path)
	if err == nil {
		f.Discard()
	}
	return err
}

func isStream(info fs.FileInfo) bool { return !info.Mode().IsRegular() && !info.IsDir() }

// Create begins a file that will replace path, or what path links to, and keep
// its permissions. Follow it with a deferred Discard.
func Create(path string) (*File, error) {
	f := &File{path: path}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = f.openTemporary(0o666)
	case err != nil:
	case old.IsDir():
		return nil, fmt.Errorf("%s: cannot be written, since it is a folder; give the name of a file", path)
	case isStream(old):
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	case old.Mode().Perm()&0o222 == 0:
		return nil, fmt.Errorf("%s: cannot be replaced, since it is read-only; remove it or choose another name", path)
	default:
		if err = f.openTemporary(old.Mode().Perm()); err == nil {
			// This undoes the umask. Some file systems have no permissions to set.
			_ = f.file.Chmod(old.Mode().Perm())
		}
	}
	if err != nil {
		return nil, f.describe(err)
	}
	return f, nil
}

func (f *File) openTemporary(permissions fs.FileMode) (err error) {
	f.target = followLinks(f.path)
	folder, _ := filepath.Split(f.target)
	f.file, err = os.OpenFile(folder+".voxtree-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	return err
}

// followLinks returns the name that path leads to, which need not exist. It
// cleans nothing, since ".." after a linked folder is not that folder's parent.
func followLinks(path string) string {
	const mostLinks = 255
	for range mostLinks {
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			folder, _ := filepath.Split(path)
			next = folder + next
		}
		path = next
	}
	return path
}

// Write implements io.Writer. Its errors name the file and a remedy.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	if err = f.describe(err); f.failed == nil {
		f.failed = err
	}
	return n, err
}

// Commit puts the file on disk and in its place, unless a write has failed.
func (f *File) Commit() error {
	defer f.Discard()
	if f.failed != nil {
		return f.failed
	}
	if f.target == "" {
		return f.describe(f.file.Close())
	}
	err := f.file.Sync()
	if err == nil {
		err = f.file.Close()
	}
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	f.ended = err == nil
	return f.describe(err)
}

// Discard removes the temporary file. After Commit it does nothing.
func (f *File) Discard() {
	if f.ended {
		return
	}
	f.ended = true
	_ = f.file.Close()
	if f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

// Error is a failure to create or write a file.
type Error struct {
	// Path is the name that the caller gave, never the temporary one.
	Path string
	Err  error
}

func (e *Error) Error() string {
	remedy := "choose another place"
	switch {
	case errors.Is(e.Err, fs.ErrNotExist):
		remedy = "create its folder first"
	case errors.Is(e.Err, fs.ErrPermission):
		remedy = "choose a folder that you may write to"
	case errors.Is(e.Err, syscall.ENOSPC), errors.Is(e.Err, syscall.EDQUOT), errors.Is(e.Err, syscall.EFBIG):
		remedy = "make room or choose another disk"
	}
	return fmt.Sprintf("%s: cannot be written: %v; %s", e.Path, e.Err, remedy)
}

func (e *Error) Unwrap() error { return e.Err }

func (f *File) describe(err error) error {
	if err == nil {
		return nil
	}
	// The os package wraps each cause with the temporary name.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return &Error{Path: f.path, Err: err}
}

// Same reports whether two paths lead to one file, which need not exist yet.
func Same(a, b string) bool {
	if sameExisting(a, b) {
		return true
	}
	folderA, nameA := filepath.Split(followLinks(a))
	folderB, nameB := filepath.Split(followLinks(b))
	return nameA == nameB && sameExisting(folderA+".", folderB+".")
}

func sameExisting(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
