package model

// Batch is grids that lie back to back in one buffer.
type Batch []Grid

// Bytes returns the buffer, in which each grid knows its position.
func (b Batch) Bytes() []byte {
	if len(b) == 1 {
		return b[0].Bytes()
	}
	const positionAt = 24
	members, size := make([][]byte, len(b)), 0
	for i, g := range b {
		members[i] = Grid{Voxels: g.Voxels, Map: g.Map, Name: g.Name}.Bytes()
		encode(members[i], positionAt, [2]uint32{uint32(i), uint32(len(b))})
		if g.Checksum {
			AddChecksum(members[i])
		}
		size += len(members[i])
	}
	buffer := make([]byte, 0, size)
	for _, member := range members {
		buffer = append(buffer, member...)
	}
	return buffer
}

// Members cuts a well-formed buffer into its grids.
func Members(buffer []byte) (members [][]byte) {
	for len(buffer) > 0 {
		size := HeaderOf(buffer).Size
		members, buffer = append(members, buffer[:size]), buffer[size:]
	}
	return members
}
