//go:build cgo && unix

package main

// #include "process.h"
import "C"

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"strings"
	"syscall"
	"unsafe"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/grid"
)

var (
	errHandle    = errors.New("bad handle")
	errAllocator = errors.New("the allocator failed")
	errInternal  = errors.New("voxtree has a fault, which you should please report")
)

// fileError marks a failure to open, read or write a file.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// damageError marks a failure to make sense of a file, if nothing tells more.
type damageError struct{ error }

func (e damageError) Unwrap() error { return e.error }

type driverError interface {
	error
	CUresult() int
}

func is(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// statuses is in order: an error may match several, and one that matches none is the caller's mistake.
var statuses = []struct {
	matches func(error) bool
	status  C.voxtree_status
}{
	{is(errInternal), C.VOXTREE_ERROR_INTERNAL},
	{is(context.Canceled), C.VOXTREE_ERROR_CANCELLED},
	{is(alloc.ErrOutOfMemory), C.VOXTREE_ERROR_OUT_OF_MEMORY},
	{is(errHandle), C.VOXTREE_ERROR_HANDLE},
	{is(grid.ErrClosed), C.VOXTREE_ERROR_HANDLE},
	{isA[*grid.PointError], C.VOXTREE_ERROR_BAD_POINT},
	{isA[*grid.TriangleError], C.VOXTREE_ERROR_BAD_TRIANGLE},
	{is(grid.ErrOutOfRange), C.VOXTREE_ERROR_OUT_OF_RANGE},
	{is(grid.ErrInvalidGrid), C.VOXTREE_ERROR_INVALID_GRID},
	{is(cuda.ErrUnavailable), C.VOXTREE_ERROR_NO_DEVICE},
	{isA[driverError], C.VOXTREE_ERROR_DEVICE},
	{is(errAllocator), C.VOXTREE_ERROR_ALLOCATOR},
	{isA[fileError], C.VOXTREE_ERROR_IO},
	{isA[*fs.PathError], C.VOXTREE_ERROR_IO},
	{is(errors.ErrUnsupported), C.VOXTREE_ERROR_UNSUPPORTED},
	{isA[damageError], C.VOXTREE_ERROR_INVALID_GRID},
}

func statusOf(err error) C.voxtree_status {
	for _, s := range statuses {
		if s.matches(err) {
			return s.status
		}
	}
	return C.VOXTREE_ERROR_ARGUMENT
}

// report makes err the latest error of the calling thread.
func report(err error) C.voxtree_status {
	e := C.voxtree_error{status: statusOf(err), row: -1}
	if short, ok := errors.AsType[*alloc.OutOfMemoryError](err); ok {
		e.size, e.limit, e.in_use = C.int64_t(short.Size), C.int64_t(short.Limit), C.int64_t(short.InUse)
		e.device = deviceNumber(short.Space)
	}
	if bad, ok := errors.AsType[*grid.PointError](err); ok {
		e.row, e.position = C.int64_t(bad.Row), doubles(bad.Position)
	}
	if bad, ok := errors.AsType[*grid.TriangleError](err); ok {
		e.row, e.position = C.int64_t(bad.Row), doubles(bad.Position)
	}
	if failed, ok := errors.AsType[driverError](err); ok {
		e.system_error = C.int32_t(failed.CUresult())
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		e.system_error = C.int32_t(errno)
	}
	message := err.Error()
	if e.status != C.VOXTREE_ERROR_IO && e.status != C.VOXTREE_ERROR_INTERNAL {
		message = inTermsOfC(message)
	}
	C.set_last_error(e, (*C.char)(unsafe.Pointer(unsafe.StringData(message))), C.size_t(len(message)))
	return e.status
}

var (
	goName  = regexp.MustCompile(`(^| )(Engine\.|grid\.|fusion\.)?[A-Z][a-z]+([A-Z][a-z]+)*\b`)
	capital = regexp.MustCompile(`[A-Z]`)
	cNames  = map[string]string{
		"WithName": "name", "WithMask": "mask", "WithPose": "poses", "WithBackground": "background", "WithClass": "grid_class",
		"WithStatistics": "statistics", "AsType": "type", "Into": "into", "WithOffsets": "offsets", "WithFill": "fill",
		"Combine": "combine", "WithEpsilon": "epsilon", "WithHitLimit": "hit_limit", "WithLimit": "limit",
		"WithChecksum": "VOXTREE_BUILD_CHECKSUM", "NearestEight": "VOXTREE_BUILD_NEAREST_EIGHT",
		"WholeLeaves": "VOXTREE_BUILD_WHOLE_LEAVES", "SkipNonFinite": "VOXTREE_BUILD_SKIP_NON_FINITE",
		"SkipOutOfRange": "VOXTREE_BUILD_SKIP_OUT_OF_RANGE", "SkipBackground": "VOXTREE_BUILD_SKIP_BACKGROUND",
		"GlobalIndexes": "VOXTREE_QUERY_GLOBAL_INDEXES", "NewBuilder": "voxtree_builder_create",
		"NewRebuilder": "voxtree_rebuilder_create", "Using": "the call",
		"SignedFloodFill": "VOXTREE_BUILD_SIGNED_FLOOD_FILL", "SurfaceBand": "VOXTREE_SURFACE_BAND",
		"InsideAbove": "VOXTREE_MESH_INSIDE_ABOVE", "Carry": "carry", "Uniform": "VOXTREE_UNIFORM",
		"WithColors": "VOXTREE_MAP_COLORS", "WithCarving": "VOXTREE_MAP_CARVING", "WithTruncation": "truncation",
		"WithLogOdds": "log_odds", "WithClamp": "clamp", "fusion.SkipNonFinite": "VOXTREE_MAP_SKIP_NON_FINITE",
	}
)

// inTermsOfC renames the Go options and methods that a remedy mentions.
func inTermsOfC(message string) string {
	return goName.ReplaceAllStringFunc(message, func(match string) string {
		name := strings.TrimPrefix(match, " ")
		space := match[:len(match)-len(name)]
		name, isMethod := strings.CutPrefix(strings.TrimPrefix(name, "grid."), "Engine.")
		switch {
		case cNames[name] != "":
			return space + cNames[name]
		case isMethod:
			return space + "voxtree" + strings.ToLower(capital.ReplaceAllString(name, "_$0"))
		}
		return match
	})
}
