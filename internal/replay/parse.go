// Package replay reads an allocation log in RMM's CSV format, as alloc.Logger
// writes it, and makes the same calls on any resource.
package replay

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

const header = "Thread,Time,Action,Pointer,Size,Stream"

// Summary is what a log says, whatever resource it is replayed on.
type Summary struct {
	// Allocations and Frees count the calls that a replay makes.
	Allocations, Frees int
	// Skipped counts the rows that it does not: failures, empty blocks, and
	// frees of blocks from before the log began.
	Skipped int
	// PeakBytes is the most that was live at once.
	PeakBytes int
	// LeakedBlocks and LeakedBytes are what was allocated and never freed.
	LeakedBlocks, LeakedBytes int
}

// Log is a parsed log. It may be replayed many times, also at once.
type Log struct {
	Summary
	calls   []call
	handles []uintptr // of the streams, as they first appear
}

// call is a row, with addresses and handles turned into indexes.
type call struct {
	free   bool
	block  int // counts allocations
	size   int
	stream int // into handles
	line   int
}

// Parse reads a whole log, and pairs each free with its allocation by address.
func Parse(r io.Reader) (*Log, error) {
	p := parser{live: make(map[uint64]call), streams: make(map[uintptr]int)}
	lines := bufio.NewScanner(r)
	if !lines.Scan() || strings.TrimSpace(lines.Text()) != header {
		if err := lines.Err(); err != nil && !errors.Is(err, bufio.ErrTooLong) {
			return nil, fmt.Errorf("reading the allocation log: %w", err)
		}
		return nil, fmt.Errorf("not an allocation log: the first line must be %q, as --alloc-log and RMM write it", header)
	}
	for p.line = 2; lines.Scan(); p.line++ {
		if text := strings.TrimSpace(lines.Text()); text != "" {
			if err := p.add(text); err != nil {
				return nil, fmt.Errorf("allocation log, line %d: %w; the log is damaged, so record it again", p.line, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("reading line %d of the allocation log: %w", p.line, err)
	}
	p.LeakedBlocks, p.LeakedBytes = len(p.live), p.liveBytes
	return &p.Log, nil
}

type parser struct {
	Log
	line      int
	live      map[uint64]call // by logged address
	liveBytes int
	streams   map[uintptr]int
}

func (p *parser) add(row string) error {
	fields := strings.Split(row, ",")
	if len(fields) != 6 {
		return fmt.Errorf("%d fields where 6 belong", len(fields))
	}
	action := fields[2]
	if action == "allocate failure" {
		p.Skipped++
		return nil
	}
	address, badAddress := parseHex(fields[3])
	size, badSize := strconv.Atoi(fields[4])
	handle, badHandle := parseHex(fields[5])
	switch made, isLive := p.live[address]; {
	case action != "allocate" && action != "free":
		return fmt.Errorf("unknown action %.40q", action)
	case badAddress != nil:
		return fmt.Errorf("pointer %.40q is neither hexadecimal nor (nil)", fields[3])
	case badSize != nil || size < 0:
		return fmt.Errorf("size %.40q is not a number of bytes", fields[4])
	case badHandle != nil:
		return fmt.Errorf("stream %.40q is not hexadecimal", fields[5])
	case address == 0 || size == 0 || action == "free" && !isLive:
		p.Skipped++
	case action == "free" && size != made.size:
		return fmt.Errorf("%#x is freed with size %d, but line %d allocated %d", address, size, made.line, made.size)
	case action == "free":
		p.calls = append(p.calls, call{true, made.block, size, p.stream(uintptr(handle)), p.line})
		delete(p.live, address)
		p.Frees++
		p.liveBytes -= size
	case isLive:
		return fmt.Errorf("%#x is allocated again, with no free since line %d", address, made.line)
	case size > math.MaxInt-p.liveBytes:
		return errors.New("more bytes are live than an address space holds")
	default:
		p.live[address] = call{false, p.Allocations, size, p.stream(uintptr(handle)), p.line}
		p.calls = append(p.calls, p.live[address])
		p.Allocations++
		p.liveBytes += size
		p.PeakBytes = max(p.PeakBytes, p.liveBytes)
	}
	return nil
}

func (p *parser) stream(handle uintptr) int {
	index, ok := p.streams[handle]
	if !ok {
		index = len(p.handles)
		p.streams[handle] = index
		p.handles = append(p.handles, handle)
	}
	return index
}

func parseHex(text string) (uint64, error) {
	if text == "(nil)" {
		return 0, nil
	}
	return strconv.ParseUint(strings.TrimPrefix(text, "0x"), 16, 64)
}
