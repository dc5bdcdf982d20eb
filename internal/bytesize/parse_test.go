package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int{
		"0": 0, "4096": 4096, "010": 10, "7B": 7, "7 bytes": 7, "64KiB": 65536, "64kb": 64000, "64K": 65536, "3Mi": 3 << 20,
		"1.5 GiB": 3 << 29, ".5MB": 500_000, "2.GB": 2e9, "4.35GB": 4_350_000_000, "1TiB": 1 << 40, "0.9": 0, " 1k ": 1024,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "GiB", "-1", "1e9", "0x10", "1,5GB", "1iB", "1 GiB x", "NaN", ".", "1.2.3", "99999999999TiB"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %d, want an error", text, got)
		}
	}
}
