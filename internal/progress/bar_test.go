package progress

import (
	"strings"
	"testing"
)

func TestEachLineCoversTheLastAndNoneWraps(t *testing.T) {
	var screen strings.Builder
	b := &Bar{out: &screen, columns: func() int { return 8 }}
	for _, step := range []struct{ line, want string }{
		{"", ""},
		{"a long line", "\ra long \r"},
		{"short", "\rshort  \r"},
		{"点群点群", "\r点群点\r"},
		{"", "\r      \r"},
		{"", ""},
	} {
		screen.Reset()
		if b.show(step.line); screen.String() != step.want {
			t.Errorf("%q is written as %q, want %q", step.line, screen.String(), step.want)
		}
	}
}

func TestGauge(t *testing.T) {
	for share, want := range map[float64]string{0: "  0% |    |", 0.5: " 50% |██  |", 0.999: " 99% |███ |", 1.5: "100% |████|"} {
		if got := gauge(share, 4); got != want {
			t.Errorf("%g gives %q, want %q", share, got, want)
		}
	}
}
