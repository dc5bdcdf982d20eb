package progress

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"github.com/voxtree/voxtree/internal/bytesize"
)

const (
	// Work that ends within patience shows no bar at all.
	patience = 300 * time.Millisecond
	interval = 100 * time.Millisecond
)

// Bar draws the current task on one line of a terminal. A nil Bar does nothing.
// The usual library for this would link net/http and TLS into the command.
type Bar struct {
	out       io.Writer
	columns   func() int
	printable func(string) string
	task      atomic.Pointer[Task]
	closed    chan struct{}

	mu    sync.Mutex
	drawn int // the columns that the line takes
}

// OnTerminal returns a Bar, which must be closed, or nil unless out is a terminal.
// Labels go through printable.
func OnTerminal(out io.Writer, printable func(string) string) *Bar {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	b := &Bar{out: out, printable: printable, closed: make(chan struct{}), columns: func() int {
		if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
			return columns
		}
		return 80
	}}
	go func() {
		for wait := patience; ; wait = interval {
			select {
			case <-b.closed:
				return
			case <-time.After(wait):
				b.draw()
			}
		}
	}()
	return b
}

// Watch returns a context whose tasks b shows.
func (b *Bar) Watch(ctx context.Context) context.Context {
	if b == nil {
		return ctx
	}
	return context.WithValue(ctx, barKey{}, b)
}

// Clear ends the current task and frees the line for other text.
func (b *Bar) Clear() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.task.Store(nil)
	b.show("")
}

// Close clears the line for good.
func (b *Bar) Close() {
	if b != nil {
		b.Clear()
		close(b.closed)
	}
}

func (b *Bar) draw() {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.task.Load()
	if t == nil {
		return
	}
	done, count := t.state()
	line := figures(t, done, count) + "  " + b.printable(*t.label.Load())
	if t.total > 0 {
		line = gauge(float64(done)/float64(t.total), b.columns()/5) + "  " + line
	}
	b.show(line)
}

// show writes over the line, and keeps off the last column, where some terminals
// wrap. It ignores errors, since work goes on without its terminal.
func (b *Bar) show(line string) {
	if line == "" && b.drawn == 0 {
		return
	}
	room := b.columns() - 1
	line, taken := fit(line, room)
	_, _ = io.WriteString(b.out, "\r"+line+strings.Repeat(" ", max(0, min(b.drawn, room)-taken))+"\r")
	b.drawn = taken
}

// fit cuts text to so many columns at most, and says how many it takes.
func fit(text string, columns int) (fitted string, taken int) {
	for at, r := range text {
		cells := 1
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells = 2
		}
		if taken+cells > columns {
			return text[:at], taken
		}
		taken += cells
	}
	return text, taken
}

func gauge(share float64, cells int) string {
	share = min(max(share, 0), 1)
	return fmt.Sprintf("%3d%% |%-*s|", int(100*share), cells, strings.Repeat("█", int(share*float64(cells))))
}

// figures words the count, the rate and the time.
func figures(t *Task, done, count int64) string {
	elapsed := time.Since(t.started)
	var parts []string
	switch rate := float64(count) / elapsed.Seconds(); {
	case count == 0:
	case t.unit == Bytes:
		parts = append(parts, bytesize.Format(int(count)), bytesize.Format(int(rate))+"/s")
	default:
		parts = append(parts, brief(float64(count))+" "+t.unit, brief(rate)+"/s")
	}
	if done > 0 && int64(t.total) > done {
		left := time.Duration(float64(elapsed) * float64(int64(t.total)-done) / float64(done))
		return strings.Join(append(parts, (left+time.Second).Truncate(time.Second).String()+" left"), ", ")
	}
	return strings.Join(append(parts, elapsed.Round(time.Second).String()), ", ")
}

func brief(n float64) string {
	for _, prefix := range []string{"", "k", "M"} {
		if n < 999.5 {
			return fmt.Sprintf("%.3g%s", n, prefix)
		}
		n /= 1000
	}
	return fmt.Sprintf("%.3gG", n)
}
