// Package grid is voxtree's API: engines that build sparse voxel grids in
// NanoVDB's format, and the grids, arrays and transforms they work with.
//
// An [Engine] comes from package cpu or cuda; both give the same bytes.
// A [Grid] is its NanoVDB buffer. It is immutable, lives in one memory space,
// and must be closed.
//
// A nil or zero Engine, Grid, Array or other handle gives errors, never a panic.
// Structs may gain fields, so name those that you set.
//
// # Order and indexes
//
// The active voxels of a grid have an order that depends on the set alone: by
// root tile (4096³, signed), then lower node (128³), leaf (8³) and voxel, each
// compared by x, then y, then z. A voxel's index is its position in that order,
// from 0; -1 stands for an inactive voxel. The buffer stores index + 1.
//
// Queries and operators go by that order. Where another writer's grid stores
// other indexes, as it does with statistics, only an [Accessor] shows those.
//
// # Operators and queries
//
// An operator, such as [Engine.Dilate], makes a new grid with the bytes of one
// built from its voxels. It keeps the name and, unless it says otherwise, the
// transform of its first input, and has no checksum and no blind data. A query,
// such as [Engine.KernelMap], makes an [Array]. The grids and arrays that either
// reads must be in the engine's space. Either takes a grid of any [Type] as the
// set of its active voxels, among them up to [MaxTileVoxels] under active tiles.
//
// # Streams
//
// A GPU engine queues its work on its stream and may return before it has run.
// Grids and arrays are ordered across streams for you. Memory that you lend
// with [BorrowArray] must be ready on the engine's stream, and stay valid until
// that stream has run the call.
package grid
