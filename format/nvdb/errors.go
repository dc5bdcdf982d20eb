package nvdb

import (
	"errors"
	"fmt"

	"github.com/voxtree/voxtree/format/internal/input"
	"github.com/voxtree/voxtree/grid"
)

const damageRemedy = "copy or export the file again"

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s; %s", grid.ErrInvalidGrid, fmt.Sprintf(format, args...), damageRemedy)
}

func truncatedf(format string, args ...any) error {
	return fmt.Errorf("%w: %w", grid.ErrInvalidGrid, input.Truncatedf(format, args...))
}

// refusal turns a verdict of the validator into an error of Read.
func refusal(err error) error {
	if err == nil || errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return invalidf("%v", err)
}
