//go:build !linux && !windows

package system

import "os"

// ThreadID returns the process's number, since a thread's takes cgo here.
func ThreadID() int { return os.Getpid() }
