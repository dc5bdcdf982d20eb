//go:build cuda && cgo && linux

package kernels

import "embed"

//go:embed *.fatbin
var images embed.FS
