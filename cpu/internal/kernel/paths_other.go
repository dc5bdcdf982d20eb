//go:build !amd64 || purego

package kernel

import "unsafe"

func vectorPaths() []*Path { return nil }

// Prefetch starts to load the cache lines at some addresses, if it can.
func Prefetch([]unsafe.Pointer) {}

// PrefetchRows is Prefetch for the rows of some cells.
func PrefetchRows([]Cell, int, bool) {}
