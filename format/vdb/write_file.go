package vdb

import (
	"crypto/sha256"
	"fmt"

	"github.com/voxtree/voxtree/internal/layout"
)

// part is a volume with all that comes before its tree.
type part struct {
	*volume
	// key is the name, made unique.
	key       string
	items     []item
	transform []byte
	// offsets are where the grid starts, where the values of its leaves do, and where it ends.
	offsets [3]int64
}

func partsOf(volumes []*volume, compression uint32) ([]part, error) {
	parts, total, seen := make([]part, len(volumes)), map[string]int{}, map[string]int{}
	for _, v := range volumes {
		total[keyOf(v.name)]++
	}
	for i, v := range volumes {
		if len(v.name) > maxText/2 || len(v.standsFor) > maxText/2 {
			return nil, fmt.Errorf("grid %d of the file: its name is too long; shorten it to %d bytes", i, maxText/2)
		}
		transform, err := encodeMap(&layout.At[layout.Header](v.buffer, 0).Map.F64)
		if err != nil {
			return nil, fmt.Errorf("grid %d of the file: %w", i, err)
		}
		key := keyOf(v.name)
		parts[i] = part{volume: v, key: key, items: v.metadata(compression), transform: transform}
		if key == "" || total[key] > 1 {
			parts[i].key += fmt.Sprint(nameSeparator, seen[key])
			seen[key]++
		}
	}
	return parts, nil
}

// writeFile makes the file twice. The first time only finds its offsets and a
// UUID that follows from its contents, so the real output never has to seek.
func (t *treeWriter) writeFile(parts []part) error {
	out, contents := t.out, sha256.New()
	rehearsal := *out
	rehearsal.w, t.out = contents, &rehearsal
	if t.writeParts(parts, make([]byte, sha256.Size)); rehearsal.err != nil {
		return rehearsal.err
	}
	t.out = out
	t.writeParts(parts, contents.Sum(nil))
	return out.err
}

// writeParts writes each part with the offsets that it has, and gives it the true ones.
func (t *treeWriter) writeParts(parts []part, id []byte) {
	// Only what OpenVDB 6.1 and older wrote is read differently.
	const libraryMajor, libraryMinor = 10, 0
	out := t.out
	out.bytes([]byte(magic))
	out.uint32(writtenVersion)
	out.uint32(libraryMajor)
	out.uint32(libraryMinor)
	out.uint8(1) // there are offsets
	out.bytes(fmt.Appendf(nil, "%X-%X-%X-%X-%X", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]))
	out.metadata(item{"creator", "string", creator})
	out.uint32(uint32(len(parts)))
	for i := 0; i < len(parts) && out.err == nil; i++ {
		p := &parts[i]
		out.text(p.key)
		out.text(p.kind.treeType())
		out.text("") // it is no instance
		for _, offset := range p.offsets {
			out.int64(offset)
		}
		p.offsets[0] = out.position
		out.uint32(t.compression)
		out.metadata(p.items...)
		out.bytes(p.transform)
		t.writeTopology(p.volume)
		p.offsets[1] = out.position
		t.writeLeaves()
		p.offsets[2] = out.position
	}
	out.flush()
}
