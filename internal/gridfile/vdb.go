package gridfile

import (
	"context"
	"io"

	"github.com/voxtree/voxtree/format/vdb"
	"github.com/voxtree/voxtree/grid"
)

func readVDB(ctx context.Context, r io.Reader, settings ReadSettings) ([]*grid.Grid, error) {
	var options []vdb.ReadOption
	if settings.Resource != nil {
		options = append(options, vdb.WithResource(settings.Resource))
	}
	// The default is lower for a small file, so any allowance may be a raise.
	if settings.Allowance > 0 {
		options = append(options, vdb.WithLimit(max(settings.Allowance, vdb.DefaultLimit)))
	}
	if settings.Index != nil {
		options = append(options, vdb.OnlyIndex(*settings.Index))
	}
	if settings.Name != nil {
		options = append(options, vdb.OnlyName(*settings.Name))
	}
	return vdb.Read(ctx, r, options...)
}

func writeVDB(ctx context.Context, w io.Writer, settings WriteSettings, grids []*grid.Grid) error {
	options := []vdb.WriteOption{vdb.WithCodec(map[string]vdb.Codec{"zip": vdb.Zip, "blosc": vdb.Blosc}[settings.Codec])}
	if settings.KeepNames {
		options = append(options, vdb.KeepNames())
	}
	return vdb.NewWriter(w, options...).Write(ctx, grids...)
}
