// Package vdb reads and writes OpenVDB files, as Blender and Houdini use them.
//
// [Read] turns each grid of a file into a NanoVDB grid on the host. [Write] takes
// host grids of any type.
package vdb
