package system

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupLimit returns the lowest memory limit on this process's cgroup and its
// visible ancestors, in version 1 or 2, or MaxUint64. root is the file system.
func cgroupLimit(root fs.FS) uint64 {
	limit := uint64(math.MaxUint64)
	for line := range strings.Lines(readText(root, "/proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // id, controllers, path
		if len(fields) < 3 {
			continue
		}
		kind, file := "cgroup2", "memory.max"
		if namesMemory(fields[1]) {
			kind, file = "cgroup", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for _, dir := range cgroupDirs(root, kind, fields[2]) {
			// "max" and a missing file both mean no limit.
			if bytes, err := strconv.ParseUint(readText(root, path.Join(dir, file)), 10, 64); err == nil {
				limit = min(limit, bytes)
			}
		}
	}
	return limit
}

// cgroupDirs lists the directories of group and of its ancestors. A container
// often has only a subtree mounted, whose root is then part of group's path.
func cgroupDirs(root fs.FS, kind, group string) (dirs []string) {
	for line := range strings.Lines(readText(root, "/proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(source) < 3 || source[0] != kind || kind == "cgroup" && !namesMemory(source[2]) {
			continue
		}
		subtree, point := strings.TrimSuffix(mount[3], "/"), mount[4]
		below, ok := strings.CutPrefix(group+"/", subtree+"/")
		if !ok {
			continue
		}
		for dir := path.Clean("/" + below); dir != "/"; dir = path.Dir(dir) {
			dirs = append(dirs, path.Join(point, dir))
		}
		dirs = append(dirs, point)
	}
	return dirs
}

func namesMemory(list string) bool { return slices.Contains(strings.Split(list, ","), "memory") }

// readText returns a file's text, or "" if it cannot be read.
func readText(root fs.FS, name string) string {
	text, _ := fs.ReadFile(root, strings.TrimPrefix(name, "/"))
	return strings.TrimSpace(string(text))
}
