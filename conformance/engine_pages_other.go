//go:build !linux

package conformance

import "github.com/voxtree/voxtree/alloc"

func untouchedPages(tester, int) (alloc.Block, bool) { return alloc.Block{}, false }
