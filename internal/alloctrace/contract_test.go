package alloctrace_test

import (
	"testing"

	"github.com/voxtree/voxtree/conformance"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/alloctrace"
)

func TestTracedResourceConforms(t *testing.T) {
	r := alloctrace.WrapQuietly(alloctest.NewDevice(0, 1<<30))
	conformance.TestResource(t, r, alloctest.NewStream(), alloctest.NewStream())
}
