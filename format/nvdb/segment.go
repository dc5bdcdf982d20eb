// Package nvdb reads and writes NanoVDB's .nvdb files, with grids of any type.
//
// A file is a run of segments, each of them
//
//	header | (metadata, name) for each grid | payload for each grid
//
// or it is raw: a NanoVDB buffer with nothing around it.
package nvdb

import (
	"errors"
	"fmt"
	"math"

	"github.com/voxtree/voxtree/format/internal/gridread"
	"github.com/voxtree/voxtree/internal/layout"
)

const (
	fileMagic       = 0x324244566f6e614e // "NanoVDB2"
	maxSegmentGrids = math.MaxUint16
	// pieceSize is how many bytes pass between looks at the context.
	pieceSize = 1 << 20
)

// Codec says how the grids of a file are compressed.
type Codec uint16

// The codecs.
const (
	None Codec = iota
	// Zip is zlib, which makes the smallest files.
	Zip
	// Blosc is shuffled bytes and LZ4, which is several times as fast.
	Blosc
)

// String returns "none", "zip" or "blosc".
func (c Codec) String() string {
	if c > Blosc {
		return fmt.Sprintf("codec %d", uint16(c))
	}
	return [...]string{"none", "zip", "blosc"}[c]
}

// segmentHeader starts a segment.
type segmentHeader struct {
	Magic   uint64 // 0
	Version uint32 // 8
	Grids   uint16 // 12
	Codec   Codec  // 14
}

func (h *segmentHeader) validate() error {
	switch {
	case !layout.IsVersionReadable(h.Version):
		return fmt.Errorf("NanoVDB file version %s is not supported; save the file with a 32.x release: %w",
			layout.VersionName(h.Version), errors.ErrUnsupported)
	case h.Grids == 0:
		return gridread.Invalidf("a segment holds no grid")
	case h.Codec > Blosc:
		return gridread.Invalidf("%v is none that NanoVDB knows", h.Codec)
	}
	return nil
}

// record repeats part of a grid's header, so that a file can be listed
// without its payloads. Warp leaves much of it 0, so a reader trusts the grid.
type record struct {
	GridSize    uint64        // 0
	PayloadSize uint64        // 8
	NameHash    uint64        // 16
	Voxels      uint64        // 24
	Type, Class uint32        // 32, 36
	WorldBox    [2][3]float64 // 40
	IndexBox    layout.Box    // 88
	VoxelSize   [3]float64    // 112
	NameSize    uint32        // 136: with the NUL
	NodeCount   [4]uint32     // 140: leaves, lowers, uppers, root
	TileCount   [3]uint32     // 156
	Codec       Codec         // 168
	BlindCount  uint16        // 170
	Version     uint32        // 172
}

// recordOf describes a grid that is stored uncompressed.
func recordOf(h *layout.Header, box layout.Box, name string) record {
	m := record{
		GridSize: h.Size, PayloadSize: h.Size, NameHash: nameHash(name), Voxels: h.Voxels, Type: h.Type, Class: h.Class,
		WorldBox: h.WorldBox, IndexBox: box, VoxelSize: h.VoxelSize,
		NameSize: uint32(len(name) + 1), NodeCount: [4]uint32{layout.RootLevel: 1}, TileCount: h.TileCount,
		Codec: None, BlindCount: uint16(min(h.BlindCount, math.MaxUint16)), Version: h.Version,
	}
	copy(m.NodeCount[:], h.NodeCount[:])
	return m
}

// nameHash is the key by which NanoVDB finds a grid by its name.
func nameHash(name string) (hash uint64) {
	for _, c := range []byte(name) {
		hash = 67*hash + uint64(c) + hash>>56
	}
	return hash
}
