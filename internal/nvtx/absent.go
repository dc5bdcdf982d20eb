package nvtx

// Enabled reports whether a profiler receives the ranges: never, in this build.
func Enabled() bool { return false }

func startRange(string) uint64 { return 0 }

func endRange(uint64) {}
