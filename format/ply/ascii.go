package ply

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/voxtree/voxtree/format/internal/decimal"
	"github.com/voxtree/voxtree/format/internal/record"
)

const commaAdvice = "has a comma; write numbers with a decimal point and no grouping, and put spaces between them"

// asciiBody holds each row to one line. Reading on across line ends would let
// one missing value shift every coordinate after it.
type asciiBody struct{ text *lines }

func (a asciiBody) points(ctx context.Context, e *element, xyz []float64) (int, error) {
	for i := 0; i < len(xyz); i += 3 {
		if err := a.row(ctx, e, xyz[i:]); err != nil {
			return i / 3, err
		}
	}
	return len(xyz) / 3, nil
}

func (a asciiBody) skip(ctx context.Context, e *element) error {
	for e.left() > 0 {
		if err := a.row(ctx, e, nil); err != nil {
			return err
		}
	}
	return nil
}

func (a asciiBody) finish(ctx context.Context) error {
	if _, err := a.nextRow(ctx); err != nil {
		return err
	}
	return a.text.errorf("the file has more rows than its header promises; correct the counts in the \"element\" lines")
}

// nextRow returns the next line that holds data, without its leading space.
func (a asciiBody) nextRow(ctx context.Context) ([]byte, error) {
	for {
		line, err := a.text.next(ctx)
		if err != nil {
			return nil, err
		}
		if line = skipSpace(line); !isRemark(line) || startsWithErrorCell(line) {
			return line, nil
		}
	}
}

// startsWithErrorCell tells a spreadsheet's #N/A or #DIV/0! from a comment.
func startsWithErrorCell(line []byte) bool {
	word, _ := cutWord(line)
	return string(word) == "#N/A" || len(word) > 2 && word[0] == '#' && (word[len(word)-1] == '!' || word[len(word)-1] == '?')
}

// row consumes one row, and writes its coordinates, if any, to point. Values
// that are neither a coordinate nor a list's length are only counted.
func (a asciiBody) row(ctx context.Context, e *element, point []float64) error {
	rest, err := a.nextRow(ctx)
	if err != nil {
		return err
	}
	for i := range e.properties {
		p := &e.properties[i]
		unread := 1.0
		if p.axis != noAxis || p.isList() {
			var value float64
			if value, rest, err = a.number(rest, e, p); err != nil {
				return err
			}
			if p.isList() {
				if unread = value; !(value >= 0) || value != math.Trunc(value) {
					return a.text.errorf("list %.40q cannot have %g items; check the row, and the counts in the \"element\" lines", p.name, value)
				}
			} else {
				point[p.axis], unread = value, 0
			}
		}
		for ; unread > 0; unread-- {
			if len(rest) == 0 {
				return a.shortRow(e, p)
			}
			_, rest = cutWord(rest)
			rest = skipSpace(rest)
		}
	}
	if len(rest) > 0 && rest[0] != '#' {
		return a.text.errorf("the row has more values than element %.40q has properties; correct the row or the header", e.name)
	}
	e.done++
	return nil
}

// number reads the value of p that text starts with, and returns the text from
// the next value on.
func (a asciiBody) number(text []byte, e *element, p *property) (float64, []byte, error) {
	value, n := decimal.Prefix(text)
	if n == 0 || n < len(text) && !isSpace(text[n]) {
		return a.oddNumber(text, e, p)
	}
	if p.value == record.Float32 && !p.isList() {
		if value = float64(float32(value)); math.IsInf(value, 0) {
			return 0, nil, a.text.errorf("%s is %.40q, too large for a float; declare the property as double", p.name, text[:n])
		}
	}
	return value, skipSpace(text[n:]), nil
}

// oddNumber is number for all that is not a plain decimal.
func (a asciiBody) oddNumber(text []byte, e *element, p *property) (float64, []byte, error) {
	word, rest := cutWord(text)
	if value, ok := decimal.NonFinite(word); ok {
		return value, skipSpace(rest), nil
	}
	switch {
	case bytes.IndexByte(word, ',') >= 0:
		return 0, nil, a.text.errorf("%.40q %s", word, commaAdvice)
	case len(word) == 0, len(rest) == 0 && a.text.unended: // perhaps half a number
		return 0, nil, a.shortRow(e, p)
	default:
		return 0, nil, a.text.errorf("property %.40q is %.40q, which is not a number in range; write one such as -1.25 or 3e-2", p.name, word)
	}
}

func (a asciiBody) shortRow(e *element, p *property) error {
	if a.text.unended {
		return io.EOF
	}
	return a.text.errorf("the row is truncated at property %.40q of element %.40q; correct the row or the header", p.name, e.name)
}
