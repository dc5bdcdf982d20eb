package gridfile

import (
	"context"
	"io"

	"github.com/voxtree/voxtree/format/nvdb"
	"github.com/voxtree/voxtree/grid"
)

func readNVDB(ctx context.Context, r io.Reader, settings ReadSettings) ([]*grid.Grid, error) {
	var options []nvdb.ReadOption
	if settings.Resource != nil {
		options = append(options, nvdb.WithResource(settings.Resource))
	}
	if settings.Allowance > nvdb.DefaultLimit {
		options = append(options, nvdb.WithLimit(settings.Allowance))
	}
	if settings.Index != nil {
		options = append(options, nvdb.OnlyIndex(*settings.Index))
	}
	if settings.Name != nil {
		options = append(options, nvdb.OnlyName(*settings.Name))
	}
	return nvdb.Read(ctx, r, options...)
}

func writeNVDB(ctx context.Context, w io.Writer, settings WriteSettings, grids []*grid.Grid) error {
	chosen := map[string]nvdb.Codec{"none": nvdb.None, "zip": nvdb.Zip, "blosc": nvdb.Blosc}[settings.Codec]
	return nvdb.NewWriter(w, nvdb.WithCodec(chosen)).Write(ctx, grids...)
}
