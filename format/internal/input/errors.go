package input

import (
	"errors"
	"fmt"
	"io"
)

type truncatedError struct{ detail string }

func (e truncatedError) Error() string {
	return "file is truncated: " + e.detail + "; copy or export it again"
}

func (truncatedError) Unwrap() error { return io.ErrUnexpectedEOF }

// Truncatedf returns the error for a file that was cut short, with a detail
// that says where. It matches io.ErrUnexpectedEOF.
func Truncatedf(format string, args ...any) error {
	return truncatedError{fmt.Sprintf(format, args...)}
}

// AtEOF reports whether err is a Buffer's word that its stream has ended.
func AtEOF(err error) bool {
	return err == io.EOF //nolint:errorlint // a source that wraps io.EOF has failed, not ended
}

// Need returns err, but where that is the end of the stream, Truncatedf(format, args...).
func Need(err error, format string, args ...any) error {
	if AtEOF(err) {
		return Truncatedf(format, args...)
	}
	return err
}

// OrMissing returns src, or in place of nil a reader that fails and says so.
func OrMissing(src io.Reader) io.Reader {
	if src == nil {
		return missing{}
	}
	return src
}

type missing struct{}

func (missing) Read([]byte) (int, error) {
	return 0, errors.New("the reader is nil; give a file or a buffer")
}
