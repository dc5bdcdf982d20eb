// Package kernels holds the compiled kernels of csrc, one fatbin for each .cu
// file, so that building voxtree needs no CUDA toolkit. `make kernels` renews them.
package kernels

import "io/fs"

// Image returns the fatbin of csrc/<name>.cu.
func Image(name string) ([]byte, error) { return fs.ReadFile(images, name+".fatbin") }
