package nvdb_test

import (
	"bytes"
	"context"
	"fmt"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

func Example() {
	ctx := context.Background()
	engine, err := cpu.New()
	if err != nil {
		panic(err)
	}
	defer engine.Close()
	points := grid.Rows([]float64{0, 0, 0, 0.01, 0, 0, 1, 2, -3}, 3)
	scan, err := engine.FromPoints(ctx, points, grid.Uniform(0.1), grid.WithName("scan"))
	if err != nil {
		panic(err)
	}
	defer scan.Close()

	var file bytes.Buffer
	if err := nvdb.Write(ctx, &file, scan); err != nil {
		panic(err)
	}
	grids, err := nvdb.Read(ctx, &file)
	if err != nil {
		panic(err)
	}
	for _, g := range grids {
		defer g.Close()
		info, err := g.Info(ctx)
		if err != nil {
			panic(err)
		}
		fmt.Println(g.Name(), "has", info.Voxels, "voxels in", info.Bounds)
	}
	// Output: scan has 2 voxels in {{0 0 -30} {10 20 0}}
}
