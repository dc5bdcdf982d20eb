package rig

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"

	"github.com/voxtree/voxtree/cpu"
	"github.com/voxtree/voxtree/cuda"
)

// Machine is what this computer has and lacks.
type Machine struct {
	CPU  Processor `json:"cpu"`
	GPUs []GPU     `json:"gpus"`
	// NoGPU says what is missing, if there are no GPUs.
	NoGPU string `json:"gpu_unavailable,omitempty"`
}

// Processor is the CPU.
type Processor struct {
	Name    string   `json:"name"`
	Threads int      `json:"threads"`
	Vectors []string `json:"vector_extensions"`
}

// GPU is one CUDA device.
type GPU struct {
	Index          int    `json:"index"`
	Name           string `json:"name"`
	Capability     [2]int `json:"compute_capability"`
	Memory         int    `json:"memory_bytes"`
	HasMemoryPools bool   `json:"memory_pools"`
	DriverVersion  string `json:"driver_version"`
}

var vectorExtensions = []cpuid.FeatureID{
	cpuid.SSE42, cpuid.AVX, cpuid.AVX2, cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512DQ, cpuid.AVX512VL, cpuid.AVX512VPOPCNTDQ,
	cpuid.ASIMD, cpuid.SVE,
}

// Survey describes this computer. To have no GPU is no error.
func Survey() (Machine, error) {
	engine, err := cpu.New()
	if err != nil {
		return Machine{}, err
	}
	m := Machine{CPU: Processor{Name: engine.DeviceName(), Threads: runtime.GOMAXPROCS(0), Vectors: []string{}}, GPUs: []GPU{}}
	for _, extension := range vectorExtensions {
		if cpuid.CPU.Has(extension) {
			m.CPU.Vectors = append(m.CPU.Vectors, extension.String())
		}
	}
	devices, err := cuda.Devices()
	if err != nil {
		m.NoGPU = err.Error()
	}
	for _, d := range devices {
		m.GPUs = append(m.GPUs, GPU{
			Index: d.Index, Name: d.Name, Capability: [2]int{d.Major, d.Minor}, Memory: d.Memory,
			HasMemoryPools: d.HasMemoryPools, DriverVersion: d.DriverVersion,
		})
	}
	return m, engine.Close()
}
