package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/grid"
	"github.com/voxtree/voxtree/internal/gridinfo"
)

// validReport is the verdict on a sound file. Any other gives a failure.
type validReport struct {
	File  string      `json:"file"`
	Valid bool        `json:"valid"`
	Grids []validGrid `json:"grids"`
}

type validGrid struct {
	Name     string    `json:"name"`
	Type     grid.Type `json:"type"`
	Checksum string    `json:"checksum_mode"`
}

var checksumWords = map[string]string{
	"none": "no checksum", "partial": "the checksum of its header is right", "full": "its full checksum is right",
}

func newValidate(c *console) *cobra.Command {
	var input gridInput
	verb := &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check every grid of a file in full; exit 0 only if all are valid",
		Example: "  voxtree validate scan.nvdb\n  voxtree validate --quiet download.nvdb && echo sound",
		Args:    takes(1, 1, "one file"),
		RunE: work(func(ctx context.Context, args []string) error {
			report := validReport{File: args[0], Valid: true}
			err := input.each(ctx, args[0], func(g *grid.Grid) error {
				extras, err := gridinfo.ExtrasOf(g)
				report.Grids = append(report.Grids, validGrid{g.Name(), g.Type(), extras.ChecksumMode})
				return err
			})
			if err != nil {
				return err
			}
			if c.quiet {
				return c.result(report)
			}
			return c.result(report, report.lines()...)
		}),
	}
	input.addTo(verb)
	return verb
}

func (r validReport) lines() []string {
	lines := []string{fmt.Sprintf("%s: valid, with %s", r.File, counted(len(r.Grids), "grid", "grids"))}
	for _, g := range r.Grids {
		lines = append(lines, fmt.Sprintf("  %q: %s, %s", g.Name, g.Type, checksumWords[g.Checksum]))
	}
	return lines
}
