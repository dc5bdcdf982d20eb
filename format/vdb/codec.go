package vdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"

	"github.com/voxtree/voxtree/format/internal/blosc"
	"github.com/voxtree/voxtree/format/internal/input"
)

// Codec is a way to compress a file's values. With any, inactive values are left
// out of a node that has at most two different ones.
type Codec int

// The codecs. OpenVDB's own default is Blosc, but some builds of it lack that.
const (
	None Codec = iota
	Zip
	Blosc
)

var flagsOf = map[Codec]uint32{None: flagActiveOnly, Zip: flagActiveOnly | flagZip, Blosc: flagActiveOnly | flagBlosc}

// String returns "none", "zip" or "blosc".
func (c Codec) String() string {
	if _, known := flagsOf[c]; !known {
		return fmt.Sprintf("codec %d", int(c))
	}
	return [...]string{None: "none", Zip: "zip", Blosc: "blosc"}[c]
}

// packedBound is more than either codec makes of bytes that it cannot shrink.
func packedBound(size int) int { return size + size/8 + 1<<10 }

// packer compresses one node's values after another.
type packer struct {
	memory scratch
	blosc  blosc.Encoder
	zip    *zlib.Writer
	zipped bytes.Buffer
}

// pack returns numbers of a size compressed, until the next call, or nil if that saves nothing.
func (p *packer) pack(plain []byte, numberSize int, flags uint32) ([]byte, error) {
	// Starting a codec for fewer bytes costs much time, and its header most of the gain.
	const worthwhile = 64
	if len(plain) < worthwhile {
		return nil, nil
	}
	packed, err := p.memory.get(packedBound(len(plain)))
	if err != nil {
		return nil, err
	}
	if flags&flagBlosc != 0 {
		packed = p.blosc.AppendChunk(packed[:0], plain, numberSize)
	} else {
		packed, err = p.deflate(packed[:0], plain)
	}
	if err != nil || len(packed) >= len(plain) {
		return nil, err
	}
	return packed, nil
}

func (p *packer) deflate(dst, plain []byte) ([]byte, error) {
	if p.zipped = *bytes.NewBuffer(dst); p.zip == nil {
		p.zip = zlib.NewWriter(nil)
	}
	p.zip.Reset(&p.zipped)
	_, err := p.zip.Write(plain)
	err = errors.Join(err, p.zip.Close())
	return p.zipped.Bytes(), err
}

// unpacker is the reverse of packer.
type unpacker struct {
	zip    io.ReadCloser
	zipped bytes.Reader
}

// unpack fills plain, with the help of spare, which is as long.
func (u *unpacker) unpack(plain, spare, packed []byte, flags uint32) (err error) {
	if flags&flagBlosc != 0 {
		return blosc.Decode(plain, packed, spare)
	}
	if u.zipped.Reset(packed); u.zip == nil {
		u.zip, err = zlib.NewReader(&u.zipped)
	} else {
		err = u.zip.(zlib.Resetter).Reset(&u.zipped, nil)
	}
	if err == nil {
		_, err = io.ReadFull(u.zip, plain)
	}
	if err != nil {
		return err
	}
	// The checksum is verified at the end of the stream.
	var extra [1]byte
	if _, err = io.ReadFull(u.zip, extra[:]); err == nil {
		return errors.New("it has too many bytes")
	} else if input.AtEOF(err) {
		return nil
	}
	return err
}
