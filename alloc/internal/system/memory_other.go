//go:build !(linux || windows || darwin || dragonfly || freebsd || netbsd || openbsd)

package system

import "math"

// Memory returns MaxInt, since the amount is unknown here.
func Memory() int { return math.MaxInt }
