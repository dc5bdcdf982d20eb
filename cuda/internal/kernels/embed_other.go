//go:build !(cuda && cgo && linux)

package kernels

import "embed"

// images is empty, since this build could not launch them.
var images embed.FS
