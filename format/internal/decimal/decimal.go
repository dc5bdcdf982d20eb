// Package decimal reads numbers from text without allocating.
package decimal

import (
	"bytes"
	"math"
	"strconv"
	"unsafe"
)

// exactPowers are powers of ten, each of which a float64 holds exactly.
var exactPowers = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Prefix returns the float64 nearest to the decimal number that text starts
// with, and the number's length. The length is 0 if there is no such number
// or it is too large for a float64.
func Prefix(text []byte) (value float64, length int) {
	i, negative := 0, false
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		i, negative = 1, text[0] == '-'
	}
	var mantissa uint64 // wraps after 19 digits, and is then not used
	start := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	digits, decimals := i-start, 0
	if i < len(text) && text[i] == '.' {
		start = i + 1
		for i = start; i < len(text) && text[i]-'0' <= 9; i++ {
			mantissa = mantissa*10 + uint64(text[i]-'0')
		}
		decimals = i - start
		digits += decimals
	}
	if digits == 0 {
		return 0, 0
	}
	end := exponentEnd(text, i)
	if end == i && digits <= 19 && mantissa <= 1<<53 {
		// Both operands are exact, so the one rounding is the right one.
		value = float64(int64(mantissa)) / exactPowers[decimals]
		if negative {
			value = -value
		}
		return value, end
	}
	value, err := strconv.ParseFloat(unsafe.String(&text[0], end), 64)
	if err != nil {
		return 0, 0
	}
	return value, end
}

// exponentEnd returns the end of the exponent that starts at text[i], or i.
func exponentEnd(text []byte, i int) int {
	if i+1 >= len(text) || text[i]|0x20 != 'e' {
		return i
	}
	j := i + 1
	if text[j] == '-' || text[j] == '+' {
		j++
	}
	for ; j < len(text) && text[j]-'0' <= 9; j++ {
		i = j + 1
	}
	return i
}

// NonFinite returns the NaN or infinity that word spells in the manner of some
// C library, such as "nan", "-nan(ind)", "Infinity" or "-1.#INF00".
func NonFinite(word []byte) (value float64, ok bool) {
	sign := 1
	if len(word) > 0 && (word[0] == '-' || word[0] == '+') {
		if word[0] == '-' {
			sign = -1
		}
		word = word[1:]
	}
	if bytes.HasPrefix(word, []byte("1.#")) {
		word = bytes.TrimRight(word, "0") // padded to the precision asked for
	}
	for _, name := range [...]string{"nan", "nan(ind)", "nan(snan)", "1.#qnan", "1.#snan", "1.#ind"} {
		if bytes.EqualFold(word, []byte(name)) {
			return math.NaN(), true
		}
	}
	for _, name := range [...]string{"inf", "infinity", "1.#inf"} {
		if bytes.EqualFold(word, []byte(name)) {
			return math.Inf(sign), true
		}
	}
	return 0, false
}
