package vdb_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
)

func Example() {
	ctx := context.Background()
	engine, err := cpu.New()
	if err != nil {
		log.Fatal(err)
	}
	scan, err := engine.FromVoxels(ctx, grid.Coords([]grid.Coord{{X: 1}, {Y: 2}, {Z: -3}}), grid.Uniform(0.1))
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := vdb.NewWriter(&file, vdb.WithCodec(vdb.Blosc)).Write(ctx, scan); err != nil {
		log.Fatal(err)
	}
	grids, err := vdb.Read(ctx, &file, vdb.OnlyName("density"))
	if err != nil {
		log.Fatal(err)
	}
	info, err := grids[0].Info(ctx)
	fmt.Println(info.Type, info.Class, info.Voxels, err)
	fmt.Println(grids[0].Close(), scan.Close(), engine.Close())
	// Output:
	// Float FogVolume 3 <nil>
	// <nil> <nil> <nil>
}
