package grid

import (
	"fmt"
	"strings"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// BuildOption adjusts a build.
type BuildOption func(*buildOptions)

type buildOptions struct {
	name                          string
	checksum                      bool
	mask                          *Array
	skipNonFinite, skipOutOfRange bool
	nonFinite, outOfRange         *int
}

// WithName names the grid, in at most 255 bytes.
func WithName(name string) BuildOption { return func(o *buildOptions) { o.name = name } }

// WithChecksum stores NanoVDB's full checksum, which readers then verify.
func WithChecksum() BuildOption { return func(o *buildOptions) { o.checksum = true } }

// WithMask leaves out the points whose row of mask is 0 or false, whatever they
// hold. The mask has one Bool or Uint8 for each point, in the points' space.
func WithMask(mask *Array) BuildOption { return func(o *buildOptions) { o.mask = mask } }

// SkipNonFinite leaves out points with a NaN or an infinity, where a build would
// fail with a [PointError]. If count is not nil, it receives their number.
func SkipNonFinite(count *int) BuildOption {
	return func(o *buildOptions) { o.skipNonFinite, o.nonFinite = true, count }
}

// SkipOutOfRange leaves out points whose voxel lies outside int32, where a build
// would fail with a [PointError]. If count is not nil, it receives their number.
func SkipOutOfRange(count *int) BuildOption {
	return func(o *buildOptions) { o.skipOutOfRange, o.outOfRange = true, count }
}

func collect(options []BuildOption) *buildOptions {
	o := &buildOptions{}
	for _, option := range options {
		if option != nil {
			option(o)
		}
	}
	return o
}

func (o *buildOptions) header(t Transform) (layout.Header, error) {
	if len(o.name) > layout.MaxName {
		return layout.Header{}, fmt.Errorf("the name has %d bytes; shorten it to %d", len(o.name), layout.MaxName)
	}
	if strings.ContainsRune(o.name, 0) {
		return layout.Header{}, fmt.Errorf("the name %q has a NUL byte, which would end it; remove that", o.name)
	}
	return layout.NewHeader(o.name, t.m), t.Validate()
}

func (o *buildOptions) report(skipped backend.Skipped) {
	if o.nonFinite != nil {
		*o.nonFinite = 0
	}
	if o.outOfRange != nil {
		*o.outOfRange = skipped.OutOfRange
	}
	if o.nonFinite != nil {
		*o.nonFinite += skipped.NonFinite // one counter may serve both kinds
	}
}
