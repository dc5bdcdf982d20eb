package alloc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/voxtree/voxtree/alloc/internal/system"
)

// Logger is a Resource that writes a row for each call, in the CSV format of
// RMM's logging adaptor:
//
//	Thread,Time,Action,Pointer,Size,Stream
//	4711,09:30:00.000123,allocate,0x7f0000200000,4096,0x5a10
//	4711,09:30:00.000150,allocate failure,(nil),1073741824,0x5a10
//	4711,09:30:00.000201,free,0x7f0000200000,4096,0x5a10
//
// Thread is the OS thread that the goroutine was on at that moment on Linux and
// Windows, and the process elsewhere. Stream is the native handle, and 0 for a
// nil stream. Rows are buffered: call Flush after the last free.
type Logger struct {
	observed Resource
	mu       sync.Mutex
	out      *bufio.Writer // keeps its first error, and drops all that follows
}

var loggedActions = [...]string{Allocated: "allocate", AllocateFailed: "allocate failure", Freeing: "free"}

// NewLogger returns a Logger that draws from r and writes to w. A failed write
// fails no allocation; Flush reports it.
func NewLogger(r Resource, w io.Writer) *Logger {
	if w == nil {
		return &Logger{observed: orMissing(r)}
	}
	l := &Logger{out: bufio.NewWriter(w)}
	l.observed = Observe(r, l.write)
	_, _ = l.out.WriteString("Thread,Time,Action,Pointer,Size,Stream\n")
	return l
}

// Space says where the blocks live.
func (l *Logger) Space() Space { return orMissing(orZero(l).observed).Space() }

// Allocate implements [Resource].
func (l *Logger) Allocate(r Request) (Block, error) { return orMissing(orZero(l).observed).Allocate(r) }

// Free implements [Resource].
func (l *Logger) Free(b Block, stream Stream) error {
	return orMissing(orZero(l).observed).Free(b, stream)
}

func (l *Logger) write(c Call) {
	if c.Action == FreeFailed {
		return // the format has no word for it
	}
	var handle uintptr
	if c.Stream != nil {
		handle = c.Stream.Handle()
	}
	thread := system.ThreadID()
	l.mu.Lock()
	defer l.mu.Unlock()
	row := strconv.AppendInt(l.out.AvailableBuffer(), int64(thread), 10)
	row = time.Now().AppendFormat(append(row, ','), "15:04:05.000000")
	row = append(append(row, ','), loggedActions[c.Action]...)
	row = appendHex(append(row, ','), c.Block.Address(), "(nil)")
	row = strconv.AppendInt(append(row, ','), int64(c.Block.Size), 10)
	row = appendHex(append(row, ','), handle, "0")
	_, _ = l.out.Write(append(row, '\n'))
}

func appendHex(row []byte, value uintptr, zero string) []byte {
	if value == 0 {
		return append(row, zero...)
	}
	return strconv.AppendUint(append(row, "0x"...), uint64(value), 16)
}

// Flush writes the buffered rows, and returns the first error of any write so
// far. Rows after that error are lost.
func (l *Logger) Flush() error {
	if orZero(l).out == nil {
		return errors.New("alloc: the allocation log has no writer; pass one to NewLogger")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.out.Flush(); err != nil {
		return fmt.Errorf("alloc: writing the allocation log: %w", err)
	}
	return nil
}
