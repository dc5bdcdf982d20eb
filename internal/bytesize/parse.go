package bytesize

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

var sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(?:([kmgt])(i?b|i)?|b|bytes?)?$`)

// Parse reads a size such as "4096", "64KiB" or "1.5 GB", in any letter case.
// KB, MB, GB and TB are powers of 1000; KiB to TiB, and a bare K, M, G or T, are
// powers of 1024. A fraction of a byte is dropped.
func Parse(text string) (int, error) {
	parts := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return 0, errors.New("that is not a size; write it like 512MiB or 2GB")
	}
	number, prefix, suffix := parts[1], parts[2], parts[3]
	size, _ := new(big.Rat).SetString(number)
	base := big.NewRat(1024, 1)
	if suffix == "b" {
		base.SetInt64(1000)
	}
	if prefix != "" {
		for range strings.Index("kmgt", prefix) + 1 {
			size.Mul(size, base)
		}
	}
	bytes := new(big.Int).Quo(size.Num(), size.Denom())
	const mostBits = 60
	if bytes.BitLen() > mostBits {
		return 0, fmt.Errorf("the size is too large; give one under %s", Format(1<<mostBits))
	}
	return int(bytes.Int64()), nil
}
