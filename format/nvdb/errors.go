package nvdb

import (
	"errors"

	"github.com/voxtree/voxtree/format/internal/gridread"
)

// refusal turns a verdict of the validator into an error of Read.
func refusal(err error) error {
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return gridread.Invalidf("%v", err)
}
