package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxtree/voxtree/internal/bytesize"
	"github.com/voxtree/voxtree/internal/rig"
)

func newDevices(c *console) *cobra.Command {
	return &cobra.Command{
		Use:     "devices",
		Short:   "List this machine's CPU and GPUs, or what a GPU still needs",
		Example: "  voxtree devices\n  voxtree devices --json",
		Args:    takesNothing,
		RunE: work(func(context.Context, []string) error {
			machine, err := rig.Survey()
			if err != nil {
				return err
			}
			return c.result(machine, deviceLines(machine)...)
		}),
	}
}

func deviceLines(m rig.Machine) []string {
	lines := []string{fmt.Sprintf("cpu: %s, %d threads, vector extensions: %s",
		m.CPU.Name, m.CPU.Threads, cmp.Or(strings.Join(m.CPU.Vectors, " "), "none"))}
	for _, gpu := range m.GPUs {
		pools := "has memory pools"
		if !gpu.HasMemoryPools {
			pools = "has no memory pools (use --allocator auto, pool or sync)"
		}
		lines = append(lines, fmt.Sprintf("gpu %d: %s, %s, compute capability %d.%d, driver for CUDA %s, %s",
			gpu.Index, gpu.Name, bytesize.Format(gpu.Memory), gpu.Capability[0], gpu.Capability[1], gpu.DriverVersion, pools))
	}
	if len(m.GPUs) == 0 {
		lines = append(lines, "gpu: none: "+m.NoGPU)
	}
	return lines
}
