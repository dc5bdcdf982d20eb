package input

import (
	"context"
	"fmt"
)

// Points gives every format's Read method the same behaviour.
type Points struct {
	// Format starts each error message.
	Format string
	// Decode writes some points to xyz, which has room for at least one, and
	// returns their number. It may return an error with them, and returns
	// io.EOF after the last. It is not called again after an error.
	Decode func(ctx context.Context, xyz []float64) (int, error)

	err error
}

// Read calls Decode until xyz is full. An error that follows some points is
// held back for the next call, and is the answer to every call after that.
func (p *Points) Read(ctx context.Context, xyz []float64) (int, error) {
	if len(xyz) < 3 {
		return 0, fmt.Errorf("%s: a buffer of %d values holds no point; pass at least 3", p.Format, len(xyz))
	}
	if p.err == nil {
		p.stop(ctx.Err())
	}
	points := 0
	for p.err == nil && len(xyz)-3*points >= 3 {
		n, err := p.Decode(ctx, xyz[3*points:])
		points += n
		p.stop(err)
	}
	if points > 0 {
		return points, nil
	}
	return 0, p.err
}

func (p *Points) stop(err error) {
	if err != nil && !AtEOF(err) {
		err = fmt.Errorf("%s: %w", p.Format, err)
	}
	p.err = err
}
