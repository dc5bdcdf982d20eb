package blosc

// shuffle puts byte 0 of every element first, then byte 1, and so on. Bytes that
// make no whole element stay at the end.
func shuffle(dst, src []byte, elementSize int) {
	count, done := len(src)/elementSize, 0
	if elementSize == 4 {
		for ; done+8 <= count; done += 8 {
			elements := src[4*done:][:32]
			a, b, c, d := toPlanes(le.Uint64(elements), le.Uint64(elements[8:]), le.Uint64(elements[16:]), le.Uint64(elements[24:]))
			le.PutUint64(dst[done:], a)
			le.PutUint64(dst[count+done:], b)
			le.PutUint64(dst[2*count+done:], c)
			le.PutUint64(dst[3*count+done:], d)
		}
	}
	for part := range elementSize {
		for i := done; i < count; i++ {
			dst[part*count+i] = src[i*elementSize+part]
		}
	}
	copy(dst[count*elementSize:], src[count*elementSize:])
}

func unshuffle(dst, src []byte, elementSize int) {
	count, done := len(src)/elementSize, 0
	if elementSize == 4 {
		for ; done+8 <= count; done += 8 {
			a, b, c, d := fromPlanes(le.Uint64(src[done:]), le.Uint64(src[count+done:]), le.Uint64(src[2*count+done:]), le.Uint64(src[3*count+done:]))
			elements := dst[4*done:][:32]
			le.PutUint64(elements, a)
			le.PutUint64(elements[8:], b)
			le.PutUint64(elements[16:], c)
			le.PutUint64(elements[24:], d)
		}
	}
	for part := range elementSize {
		for i := done; i < count; i++ {
			dst[i*elementSize+part] = src[part*count+i]
		}
	}
	copy(dst[count*elementSize:], src[count*elementSize:])
}

const (
	evenBytes = 0x00FF00FF00FF00FF
	evenPairs = 0x0000FFFF0000FFFF
	lowHalf   = 0x00000000FFFFFFFF
)

// exchange swaps the fields of b under a mask with those of a that lie shift bits higher.
func exchange(a, b, mask uint64, shift int) (uint64, uint64) {
	difference := (a>>shift ^ b) & mask
	return a ^ difference<<shift, b ^ difference
}

// toPlanes turns eight elements of four bytes into four words, each with one
// byte of every element. fromPlanes takes the same steps backwards.
func toPlanes(a, b, c, d uint64) (uint64, uint64, uint64, uint64) {
	a, c = exchange(a, c, lowHalf, 32)
	b, d = exchange(b, d, lowHalf, 32)
	a, c = exchange(a, c, evenBytes, 8)
	b, d = exchange(b, d, evenBytes, 8)
	a, b = exchange(a, b, evenPairs, 16)
	c, d = exchange(c, d, evenPairs, 16)
	return a, c, b, d
}

func fromPlanes(a, c, b, d uint64) (uint64, uint64, uint64, uint64) {
	a, b = exchange(a, b, evenPairs, 16)
	c, d = exchange(c, d, evenPairs, 16)
	a, c = exchange(a, c, evenBytes, 8)
	b, d = exchange(b, d, evenBytes, 8)
	a, c = exchange(a, c, lowHalf, 32)
	b, d = exchange(b, d, lowHalf, 32)
	return a, b, c, d
}

// unshuffleBits undoes a shuffle that puts bit 0 of every element first, and so
// on. Blosc leaves a block alone unless its elements come in eights.
func unshuffleBits(dst, src []byte, elementSize int) {
	count := len(src) / elementSize
	if count%8 != 0 {
		copy(dst, src)
		return
	}
	row := count / 8
	for part := range elementSize {
		for group := range row {
			// Each source byte is a column of an 8×8 matrix of bits.
			var matrix uint64
			for bit := range 8 {
				matrix |= uint64(src[(8*part+bit)*row+group]) << (8 * bit)
			}
			for step, mask := range [...]uint64{0x00AA00AA00AA00AA, 0x0000CCCC0000CCCC, 0x00000000F0F0F0F0} {
				difference := (matrix>>(7<<step) ^ matrix) & mask
				matrix ^= difference ^ difference<<(7<<step)
			}
			for i := range 8 {
				dst[(8*group+i)*elementSize+part] = byte(matrix >> (8 * i))
			}
		}
	}
	copy(dst[count*elementSize:], src[count*elementSize:])
}
