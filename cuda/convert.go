package cuda

import (
	"slices"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/layout"
)

// The host side of csrc/convert.cu.

var (
	listUppersKernel = declare("convert", "list_uppers")
	markAnyKernel    = declare("convert", "mark_any")
	writeAnyKernel   = declare("convert", "write_any")
	readValuesKernel = declare("convert", "read_values")
	readDenseKernel  = declare("convert", "read_dense")
	copyDenseKernel  = declare("convert", "copy_dense")
	flagOthersKernel = declare("convert", "flag_others")
)

type member struct {
	start      uintptr
	firstUpper int
}

type members struct {
	at     uintptr
	format layout.Format
}

func (g *gpu) Topology(call *backend.Call, in []backend.CountedGrid, headers []layout.Header) (backend.Grids, error) {
	const foundUpperSize = 24
	list, uppers := make([]member, len(in)), 0
	for i := range in {
		list[i], uppers = member{in[i].Block.Device, uppers}, uppers+in[i].Counts.Uppers
	}
	found, err := call.Alloc(uppers * foundUpperSize)
	if err != nil {
		return backend.Grids{}, err
	}
	defer call.Release(found)
	lowers, at := backend.MostLowers(in), func(t *topology) members { return members{t.parameters(), *in[0].Format} }
	return g.assemble(call, headers, func(j *job) source {
		return source{
			parameters: bytesOf(list...), likelyLowers: lowers, mostLowers: lowers,
			mark: func(t *topology) error {
				args := struct {
					members
					uppers     uintptr
					upperCount int
					topology
				}{at(t), found.Device, uppers, *t}
				launch(j, listUppersKernel, warps(len(in)), &args)
				launch(j, markAnyKernel, threads(uppers*layout.UpperSlots), &args)
				return j.err
			},
			finish: func(a *assembly, leaves work) error { return launchWith(j, writeAnyKernel, leaves, at(&a.topology), a) },
		}
	})
}

func (g *gpu) ReadValues(call *backend.Call, at []backend.Grid, from []backend.AnyGrid, values backend.Array) error {
	list, sources := listInputs(at), make([]member, len(from))
	for i := range from {
		sources[i].start = from[i].Block.Device
	}
	return g.run(call, func(j *job) error {
		address, err := j.put(slices.Concat(list.bytes(), bytesOf(sources...)))
		if err != nil {
			return err
		}
		in := list.at(address)
		launch(j, readValuesKernel, warps(in.leaves), &struct {
			inputs
			array
			members
		}{in, arrayOf(values), members{in.end(), *from[0].Format}})
		return nil
	})
}

type dense struct {
	low   layout.Coord
	sides [3]int
	rows  array
}

func denseOf(d backend.Dense) dense {
	result := dense{low: d.Box.Min, rows: arrayOf(d.Rows)}
	for axis, low := range d.Box.Min {
		result.sides[axis] = int(d.Box.Max[axis]) - int(low) + 1
	}
	return result
}

func (g *gpu) ReadDense(call *backend.Call, from backend.AnyGrid, d backend.Dense) error {
	return g.run(call, func(j *job) error {
		return launchWith(j, readDenseKernel, threads(d.Rows.Rows), denseOf(d), new(anyGridOf(from)))
	})
}

func (g *gpu) GatherDense(call *backend.Call, at backend.Grid, d backend.Dense, sidecar backend.Array) error {
	return g.copyDense(call, at, d, sidecar, false)
}

func (g *gpu) ScatterDense(call *backend.Call, at backend.Grid, d backend.Dense, sidecar backend.Array) error {
	return g.copyDense(call, at, d, sidecar, true)
}

func (g *gpu) copyDense(call *backend.Call, at backend.Grid, d backend.Dense, sidecar backend.Array, toDense bool) error {
	args := struct {
		sidecar                        array
		leaves                         uintptr
		leafCount, numberSize, rowSize int
		toDense                        uint64
	}{arrayOf(sidecar), at.Block.Device + uintptr(at.Counts.FirstLeaf()), at.Counts.Leaves, sidecar.Scalar.Size(), sidecar.RowSize(), boolWord(toDense)}
	return g.run(call, func(j *job) error { return launchWith(j, copyDenseKernel, warps(args.leafCount), denseOf(d), &args) })
}

func (g *gpu) FlagOthers(call *backend.Call, values backend.Array, row []byte, mask, flags backend.Array) error {
	var padded [32]byte
	copy(padded[:], row)
	args := struct {
		values, mask, flags       array
		rows, numberSize, rowSize int
	}{arrayOf(values), arrayOf(mask), arrayOf(flags), values.Rows, values.Scalar.Size(), len(row)}
	return g.run(call, func(j *job) error { return launchWith(j, flagOthersKernel, threads(values.Rows), padded, &args) })
}
