package cpu

import (
	"unsafe"

	"github.com/voxtree/voxtree/cpu/internal/kernel"
)

// A window's lines are mostly too short to pay for a call of copy, so they are
// cut into chunks of a size that the compiler moves at once.
const (
	longestChunk = 16
	maxChunks    = 128
)

// chunk is the offsets in bytes of a piece of a row: in the row, and in the
// patch from the window's first place.
type chunk struct{ to, from int32 }

// cutter is the memory of copyRows.
type cutter struct {
	corners [kernel.BlockSize]int32
	chunks  [maxChunks]chunk
}

// copyRows cuts the windows of queries [from, to) out of the patch.
func (p *painter[T]) copyRows(from, to int, box *[3]places) {
	ax, ay, az := &p.axes[0], &p.axes[1], &p.axes[2]
	element := int64(sizeOf[T]())
	line, plane := box[2].size*element, box[1].size*box[2].size*element
	// These may wrap, since each corner itself is small.
	zero := int32((ax.low-box[0].first)*plane + (ay.low-box[1].first)*line + (az.low-box[2].first)*element)
	stepX, stepY, stepZ := int32(ax.query*plane), int32(ay.query*line), int32(az.query*element)
	corners, xs, ys, zs := p.corners[:to-from], p.X[from:to], p.Y[from:to], p.Z[from:to]
	for i := range corners {
		corners[i] = zero + xs[i]*stepX + ys[i]*stepY + zs[i]*stepZ
	}

	rows, pitch, patch := unsafe.Pointer(&p.row(from)[0]), p.stride*int(element), unsafe.Pointer(&p.patch[0])
	length := az.size * element
	if ax.size == 3 && ay.size == 3 && length == 12 {
		copyCubes(rows, pitch, patch, corners, line, plane)
		return
	}
	size := min(length, longestChunk)
	if ax.size*ay.size*((length+longestChunk-1)/longestChunk) > maxChunks {
		p.copyLines(from, corners, line, plane)
		return
	}
	chunks, at := p.chunks[:0], int64(0)
	for x := range ax.size {
		for y := range ay.size {
			for z := int64(0); z < length; z += size {
				z = min(z, length-size) // the last may overlap the one before
				chunks = append(chunks, chunk{to: int32(at + z), from: int32(x*plane + y*line + z)})
			}
			at += length
		}
	}
	switch size {
	case 4:
		copyChunks[[4]byte](rows, pitch, patch, corners, chunks)
	case 8:
		copyChunks[[8]byte](rows, pitch, patch, corners, chunks)
	case 12:
		copyChunks[[12]byte](rows, pitch, patch, corners, chunks)
	default:
		copyChunks[[longestChunk]byte](rows, pitch, patch, corners, chunks)
	}
}

// copyChunks needs the registers to itself.
//
//go:noinline
func copyChunks[Chunk any](rows unsafe.Pointer, pitch int, patch unsafe.Pointer, corners []int32, chunks []chunk) {
	for i, corner := range corners {
		row, first := unsafe.Add(rows, i*pitch), unsafe.Add(patch, corner)
		for _, c := range chunks {
			*(*Chunk)(unsafe.Add(row, c.to)) = *(*Chunk)(unsafe.Add(first, c.from))
		}
	}
}

// copyCubes is copyChunks for the commonest rows, 3×3×3 of int32. All lines but
// the last move with an element too many, which the next line overwrites.
func copyCubes(rows unsafe.Pointer, pitch int, patch unsafe.Pointer, corners []int32, line, plane int64) {
	type four = [4]int32
	for i, corner := range corners {
		row, a := (*[27]int32)(unsafe.Add(rows, i*pitch)), unsafe.Add(patch, corner)
		b, c := unsafe.Add(a, plane), unsafe.Add(a, 2*plane)
		*(*four)(row[0:]) = *(*four)(a)
		*(*four)(row[3:]) = *(*four)(unsafe.Add(a, line))
		*(*four)(row[6:]) = *(*four)(unsafe.Add(a, 2*line))
		*(*four)(row[9:]) = *(*four)(b)
		*(*four)(row[12:]) = *(*four)(unsafe.Add(b, line))
		*(*four)(row[15:]) = *(*four)(unsafe.Add(b, 2*line))
		*(*four)(row[18:]) = *(*four)(c)
		*(*four)(row[21:]) = *(*four)(unsafe.Add(c, line))
		*(*[3]int32)(row[24:]) = *(*[3]int32)(unsafe.Add(c, 2*line))
	}
}

func (p *painter[T]) copyLines(from int, corners []int32, line, plane int64) {
	patch, length := asBytes(p.patch), int(p.axes[2].size)*sizeOf[T]()
	for i, corner := range corners {
		row := asBytes(p.row(from + i))
		for x := range p.axes[0].size {
			for y := range p.axes[1].size {
				row = row[copy(row, patch[int64(corner)+x*plane+y*line:][:length]):]
			}
		}
	}
}
