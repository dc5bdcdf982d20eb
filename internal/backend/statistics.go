package backend

import "github.com/voxtree/voxtree/internal/layout"

// Measurer gives value grids their statistics.
type Measurer interface {
	// Measure writes the minimum and maximum of each node of grids that Expand has
	// just made with the encoding Plain, and with moments their average and
	// deviation too. It sets the headers' flags. The type is not Half or RGBA8.
	//
	// Values compare by their key: themselves, or a vector's squared length, each
	// step rounded in its own precision. Of equal keys the first in the order of
	// the voxels wins, and a NaN only if there is nothing else. The moments are
	// those of the keys, in float64. An empty grid gets its background as both extremes.
	Measure(call *Call, grids Grids, f *layout.Format, moments bool) error
}

// StatisticFlags returns what Measure adds to Header.Flags.
func StatisticFlags(moments bool) uint32 {
	if moments {
		return layout.FlagHasMinMax | layout.FlagHasAverage | layout.FlagHasDeviation
	}
	return layout.FlagHasMinMax
}
