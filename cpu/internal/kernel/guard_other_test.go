//go:build !linux

package kernel

import "testing"

func atPageEnd(_ *testing.T, data []byte) []byte { return data }
