package alloc

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

var (
	thisPackage = reflect.TypeFor[Block]().PkgPath()
	thisModule  = strings.TrimSuffix(thisPackage, "alloc")
)

// callStack is where an allocation came from. It is resolved only if reported.
type callStack struct {
	pcs   [48]uintptr
	depth int
}

func (s *callStack) capture() { s.depth = runtime.Callers(2, s.pcs[:]) }

// describe names the first line outside the resources, and the first outside
// voxtree if that is another. A goroutine that voxtree started has no second.
func (s *callStack) describe() string {
	text := ""
	frames := runtime.CallersFrames(s.pcs[:s.depth])
	for more := s.depth > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch {
		case text == "" && !inResource(frame):
			text = fmt.Sprintf(", allocated at %s:%d", frame.File, frame.Line)
			if !inLibrary(frame) {
				return text
			}
		case text != "" && !inLibrary(frame):
			return text + fmt.Sprintf(", called from %s:%d", frame.File, frame.Line)
		}
	}
	return text
}

// inResource knows adaptors from other packages by their method's name.
func inResource(f runtime.Frame) bool {
	return strings.HasSuffix(f.Function, ".Allocate") || strings.HasSuffix(f.Function, ".AllocateSync") ||
		strings.HasPrefix(f.Function, thisPackage+".") && !inTest(f)
}

// inLibrary includes the packages that merely start goroutines for it.
func inLibrary(f runtime.Frame) bool {
	prefixes := []string{thisModule, "runtime.", "sync.", "golang.org/x/sync/"}
	return !inTest(f) && slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(f.Function, p) })
}

func inTest(f runtime.Frame) bool { return strings.HasSuffix(f.File, "_test.go") }
