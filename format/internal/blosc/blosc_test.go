package blosc

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// mixture has noise, runs, and matches from near and far.
func mixture(size int) []byte {
	random, data := rand.New(rand.NewPCG(1, uint64(size))), []byte{0}
	for len(data) < size {
		switch length := 1 + random.IntN(600); random.IntN(3) {
		case 0:
			for range length / 8 {
				data = append(data, byte(random.Uint32()))
			}
		case 1:
			data = append(data, make([]byte, length)...)
		default:
			from := max(0, len(data)-1-random.IntN(40000))
			data = append(data, data[from:min(from+length, len(data))]...)
		}
	}
	return data[:size]
}

func decoded(chunk []byte) ([]byte, error) {
	c, err := Parse(chunk)
	if err != nil {
		return nil, err
	}
	plain := bytes.Repeat([]byte{0xAA}, c.Size())
	return plain, Decode(plain, chunk, make([]byte, c.Size()))
}

func TestRoundTrip(t *testing.T) {
	var e Encoder
	noise := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, plain := range [][]byte{nil, {7}, mixture(127), mixture(4099), mixture(2*blockSize + 5), make([]byte, blockSize), noise} {
		for _, elementSize := range []int{1, 2, 4, 12, 255} {
			chunk := e.AppendChunk([]byte("kept"), plain, elementSize)
			got, err := decoded(chunk[4:])
			if err != nil || !bytes.Equal(got, plain) || string(chunk[:4]) != "kept" || len(chunk) > 4+HeaderSize+len(plain) {
				t.Errorf("%d bytes in elements of %d make a chunk of %d that does not come back: %v", len(plain), elementSize, len(chunk), err)
			}
		}
	}
}

func TestShuffleOfFourBytes(t *testing.T) {
	plain, shuffled := []byte("Aa1!Bb2@Cc3#Dd4$Ee5%Ff6^Gg7&Hh8*Ii9(xy"), make([]byte, 38)
	if shuffle(shuffled, plain, 4); string(shuffled) != "ABCDEFGHIabcdefghi123456789!@#$%^&*(xy" {
		t.Errorf("got %s", shuffled)
	}
}

func TestBloscLZ(t *testing.T) {
	for stream, want := range map[string]string{
		"\x21ab\x40\x01\x00c":   "abababc", // a level in the first byte, and a match that overlaps itself
		"\x00a\xE0\xFF\x01\x00": string(bytes.Repeat([]byte("a"), 1+9+256)),
	} {
		got := make([]byte, len(want))
		if !decodeBloscLZ(got, []byte(stream)) || string(got) != want {
			t.Errorf("%q gives %q", stream, got)
		}
		for cut := range len(stream) {
			if decodeBloscLZ(got, []byte(stream[:cut])) {
				t.Errorf("the first %d bytes of %q pass", cut, stream)
			}
		}
	}
	if decodeBloscLZ(make([]byte, 4), []byte("\x00a\x20\x01")) {
		t.Error("a match from before the start passes")
	}
}

func TestParseRefuses(t *testing.T) {
	good := new(Encoder).AppendChunk(nil, make([]byte, 4096), 4)
	for name, damage := range map[string]func(chunk []byte){
		"Blosc 2":            func(c []byte) { c[0] = 5 },
		"no element size":    func(c []byte) { c[3] = 0 },
		"too great a ratio":  func(c []byte) { le.PutUint32(c[4:], 1<<30) },
		"a negative size":    func(c []byte) { le.PutUint32(c[4:], 1<<31) },
		"no block size":      func(c []byte) { le.PutUint32(c[8:], 0) },
		"too many blocks":    func(c []byte) { le.PutUint32(c[8:], 1) },
		"uneven streams":     func(c []byte) { le.PutUint32(c[8:], 4095) },
		"another length":     func(c []byte) { c[12]++ },
		"plain, but shorter": func(c []byte) { c[2] |= flagPlain },
		"Zstandard":          func(c []byte) { c[2] = 4 << codecShift },
	} {
		chunk := bytes.Clone(good)
		damage(chunk)
		if _, err := Parse(chunk); err == nil || errors.Is(err, errors.ErrUnsupported) != (name == "Zstandard") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAgreesWithCBlosc(t *testing.T) {
	python := os.Getenv("VOXTREE_PYTHON")
	if python == "" {
		t.Skip("set VOXTREE_PYTHON to a Python interpreter that has conda-forge's python-blosc to run this test")
	}
	folder, sizes := t.TempDir(), []int{3, 1000, 4099, 192 << 10, blockSize + 4001}
	for _, size := range sizes {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(size, ".ours")), new(Encoder).AppendChunk(nil, mixture(size), 4), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := exec.CommandContext(t.Context(), python, "testdata/peer.py", folder).CombinedOutput(); err != nil {
		t.Fatalf("python-blosc failed: %v\n%s", err, output)
	}
	for _, size := range sizes {
		want, stem := mixture(size), filepath.Join(folder, fmt.Sprint(size))
		if got, err := os.ReadFile(stem + ".plain"); err != nil || !bytes.Equal(got, want) {
			t.Errorf("c-blosc finds other bytes in our chunk of %d: %v", size, err)
		}
		theirs, _ := filepath.Glob(stem + ".*.theirs")
		if len(theirs) == 0 {
			t.Fatal("c-blosc wrote no chunks")
		}
		for _, path := range theirs {
			chunk, _ := os.ReadFile(path)
			if got, err := decoded(chunk); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s does not decode to its bytes: %v", filepath.Base(path), err)
			}
		}
	}
}

// FuzzChunk takes its input both as a chunk and as bytes to compress.
func FuzzChunk(f *testing.F) {
	var e Encoder
	for _, flags := range []byte{flagShuffle | codecLZ4<<codecShift, flagBitShuffle | codecLZ4<<codecShift, flagUnsplit} {
		chunk := e.AppendChunk(nil, mixture(2048), 4)
		chunk[2] = flags
		f.Add(chunk, byte(4))
	}
	f.Fuzz(func(t *testing.T, data []byte, elementSize byte) {
		if plain, _ := decoded(data); len(plain) > MaxRatio*(len(data)+1) {
			t.Errorf("%d bytes claim %d", len(data), len(plain))
		}
		if got, err := decoded(e.AppendChunk(nil, data, max(1, int(elementSize)))); err != nil || !bytes.Equal(got, data) {
			t.Errorf("the bytes do not come back: %v", err)
		}
	})
}
