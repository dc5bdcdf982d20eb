// field.cuh reads the values of a grid, whether a sidecar or the grid holds them.
// Go twins: backend.Field, and cpu/field.go.
#pragma once
#include "anygrid.cuh"
#include "positions.cuh"

struct Field {
  Inputs inputs;  // of a value grid, only the starts count
  Array values;
  const u8* background;
  u64 width;
  Format format;

  DEVICE bool hasSidecar() const { return format.encoding == kActiveIndexed; }
  DEVICE AnyGrid grid(u32 i) const { return {inputs.grids[i].start, format}; }
  DEVICE Spot find(u32 i, Coord c) const { return grid(i).find(c, hasSidecar()); }

  // backgroundRow and row return the address of a voxel's values. One that needs decoding goes to room.
  DEVICE const u8* backgroundRow(u32 i, u64* room) const {
    return hasSidecar() ? background : row(i, {nullptr, grid(i).background(), kUpperShift, false}, {}, room);
  }

  DEVICE const u8* row(u32 i, const Spot& spot, Coord c, u64* room) const {
    if (hasSidecar()) {
      i64 index = indexIn(spot.leaf, leafSlot(c));
      return index < 0 ? background : values.row<u8>(inputs.grids[i].firstRow + index);
    }
    if (format.encoding != kPlain || format.type == kTypeHalf) {
      *room = format.numberAt(spot, c, 0);
      return reinterpret_cast<const u8*>(room);
    }
    return spot.leaf ? reinterpret_cast<const u8*>(spot.leaf) + format.leaf.values + leafSlot(c) * format.valueSize() : spot.value;
  }
};

// shareCells gives thread number rank of so many its share of a table's cells,
// such that neighbouring threads touch neighbouring memory.
template <class Visit>
DEVICE void shareCells(u32 rank, u32 threads, u32 rows, u64 width, Visit visit) {
  // No thread moves on by more than that many cells, so 32 bits can do the division.
  u32 narrow = min(width, u64(threads + 1));
  u64 column = rank % narrow;
  for (u32 row = rank / narrow; row < rows;) {
    visit(row, column);
    row += threads / narrow, column += threads % narrow;
    if (column >= width) row++, column -= width;
  }
}
