package alloctrace_test

import (
	"testing"

	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/alloctrace"
	"github.com/voxtree/voxtree/internal/resourcetest"
)

func TestTracedResourceConforms(t *testing.T) {
	r := alloctrace.WrapQuietly(alloctest.NewDevice(0, 1<<30))
	resourcetest.Run(t, r, alloctest.NewStream(), alloctest.NewStream())
}
