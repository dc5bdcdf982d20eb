package ply

import (
	"bytes"
	"context"
	"fmt"

	"github.com/voxtree/voxtree/format/internal/input"
)

// maxLine is the most bytes in a line of the header or of an ASCII body.
const maxLine = 1 << 20

// lines splits a stream at line ends, and leaves what follows untouched, since
// it may be binary.
type lines struct {
	in      *input.Buffer
	end     byte  // LF, or CR in a file that has only those
	number  int64 // of the latest line, from 1
	unended bool  // the file stopped within the latest line
}

// next returns the next line, which is valid until the next use of the stream.
// The CR of a CRLF stays, and counts as space.
func (l *lines) next(ctx context.Context) ([]byte, error) {
	for searched := 0; ; {
		data, err := l.in.Peek(ctx, searched+1)
		if input.AtEOF(err) && len(data) > 0 {
			l.in.Advance(len(data))
			l.number++
			l.unended = true
			return data, nil
		}
		if err != nil {
			return nil, err
		}
		data = data[:min(len(data), maxLine)]
		if i := bytes.IndexByte(data[searched:], l.end); i >= 0 {
			l.in.Advance(searched + i + 1)
			l.number++
			return data[:searched+i], nil
		}
		if searched = len(data); searched == maxLine {
			return nil, fmt.Errorf("line %d is longer than the limit of 1 MiB; if the file is sound, export it as binary PLY", l.number+1)
		}
	}
}

// errorf returns an error about the latest line.
func (l *lines) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", l.number, fmt.Errorf(format, args...))
}

// isSpace takes in the control characters, and with them the NUL and Ctrl-Z
// that some programs pad a file with.
func isSpace(c byte) bool { return c <= ' ' }

func skipSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	return text
}

// cutWord splits text at its first space.
func cutWord(text []byte) (word, rest []byte) {
	i := 0
	for i < len(text) && !isSpace(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// isRemark reports whether a line without leading space is blank or a comment.
func isRemark(line []byte) bool {
	if len(line) == 0 || line[0] == '#' {
		return true
	}
	if line[0] <= '9' { // a row of numbers leaves here
		return false
	}
	for _, keyword := range [...]string{"comment", "obj_info"} {
		if len(line) >= len(keyword) && bytes.EqualFold(line[:len(keyword)], []byte(keyword)) {
			return true
		}
	}
	return false
}
