//go:build unix && !linux

package system

// adviseHugePages has nothing to ask for: only Linux takes such advice.
func adviseHugePages(Mapping) {}
