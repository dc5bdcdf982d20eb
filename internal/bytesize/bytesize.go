// Package bytesize reads and writes byte counts for people. It imports nothing of
// voxtree, so that any package can use it.
package bytesize

import (
	"fmt"
	"strings"
)

// Format returns n in binary units, such as "64 KiB" or "1.5 GiB".
func Format(n int) string {
	if n < 1024 {
		return fmt.Sprintf("%d bytes", n)
	}
	value, unit := float64(n)/1024, 0
	for ; value >= 1024; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%s %ciB", strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0"), "KMGTPE"[unit])
}

// Exact returns n in full, followed by its short form where that differs.
func Exact(n int) string {
	if n < 1024 {
		return Format(n)
	}
	return fmt.Sprintf("%d bytes (%s)", n, Format(n))
}
