// Package gputest gives tests a GPU.
package gputest

import (
	"os"
	"testing"

	"github.com/voxtree/voxtree/cuda"
)

// Device opens GPU 0 for the length of a test. Without one it skips the test,
// or fails it if VOXTREE_REQUIRE_GPU is 1.
func Device(t testing.TB) *cuda.Device {
	t.Helper()
	device, err := cuda.Open(0)
	if err != nil {
		if os.Getenv("VOXTREE_REQUIRE_GPU") == "1" {
			t.Fatalf("VOXTREE_REQUIRE_GPU is 1, but: %v", err)
		}
		t.Skip(err)
	}
	t.Cleanup(func() {
		if err := device.Close(); err != nil {
			t.Error(err)
		}
	})
	return device
}
