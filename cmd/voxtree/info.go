package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/gridinfo"
)

func newInfo(c *console) *cobra.Command {
	var digest bool
	var limit sizeFlag
	verb := &cobra.Command{
		Use:     "info FILE",
		Short:   "Check a .nvdb file and describe its grids",
		Example: "  voxtree info scan.nvdb\n  voxtree info scan.nvdb --json --digest",
		Args:    takes(1, 1, "one file"),
		RunE: work(func(ctx context.Context, args []string) error {
			described := []gridinfo.Description{}
			var lines []string
			err := eachGrid(ctx, args[0], limit, func(g *grid.Grid) error {
				d, err := gridinfo.Describe(ctx, g)
				if err == nil && digest {
					d.Digests, err = gridinfo.Digest(ctx, g)
				}
				if err == nil {
					lines = append(lines, infoLines(len(described), d)...)
					described = append(described, d)
				}
				return err
			})
			if err != nil {
				return err
			}
			return c.result(map[string]any{"grids": described}, lines...)
		}),
	}
	verb.Flags().BoolVar(&digest, "digest", false, "add SHA-256 sums of the sorted voxels and of their values")
	verb.Flags().Var(&limit, "memory-limit", "the most memory that the file's grids may take, such as 2GiB")
	return verb
}

// eachGrid reads a file and lends its grids to use, in order.
func eachGrid(ctx context.Context, path string, limit sizeFlag, use func(*grid.Grid) error) error {
	mapped := alloc.NewMapped()
	defer mapped.Close()
	var resource alloc.Resource = mapped
	if limit > 0 {
		resource = alloc.Limit(mapped, int(limit))
	}
	grids, err := readGrids(ctx, path, limit, nvdb.WithResource(resource))
	for i := 0; i < len(grids) && err == nil; i++ {
		err = use(grids[i])
	}
	return backend.First(err, closeAll(grids))
}

func infoLines(index int, d gridinfo.Description) []string {
	lines := []string{fmt.Sprintf("grid %d %q", index, d.Name)}
	add := func(label, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("  %-14s", label)+fmt.Sprintf(format, args...))
	}
	add("type", "%s, class %s", d.Type, d.Class)
	add("voxels", "%s", grouped(d.Voxels))
	add("nodes", "%s leaves, %s lower, %s upper", grouped(d.NodeCount[0]), grouped(d.NodeCount[1]), grouped(d.NodeCount[2]))
	add("size", "%s", bytesize.Exact(d.Size))
	add("voxel size", "%s", formatFloats(d.VoxelSize))
	add("origin", "%s", formatFloats(d.Map.Translation))
	if m := d.Map.Matrix; [6]float64{m[1], m[2], m[3], m[5], m[6], m[7]} != [6]float64{} || min(m[0], m[4], m[8]) < 0 {
		add("matrix", "%s / %s / %s", formatFloats(m[0:3]), formatFloats(m[3:6]), formatFloats(m[6:9]))
	}
	if low, high := d.IndexBox[0], d.IndexBox[1]; low[0] > high[0] {
		add("index box", "empty")
	} else {
		add("index box", "%d,%d,%d to %d,%d,%d", low[0], low[1], low[2], high[0], high[1], high[2])
		low, high := d.WorldBox[0], d.WorldBox[1]
		add("world box", "%.12g,%.12g,%.12g to %.12g,%.12g,%.12g", low[0], low[1], low[2], high[0], high[1], high[2])
	}
	if d.Coords != "" {
		add("coords sha256", "%s", d.Coords)
		add("values sha256", "%s", d.Values)
	}
	return lines
}
