package sampler

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/climb"
)

const (
	startRadius = 2
	// Starts that fail at the full radius are followed by ever narrower ones,
	// which rescue models that overflow away from the origin.
	wideTries, narrowTries = 100, 20
)

// StartError says that no start with a finite density and gradient was found.
type StartError struct {
	Tries    int
	Position []float64 // the last point tried
	Cause    error     // why that point failed
}

func (e *StartError) Error() string {
	if e.Tries == 1 {
		return fmt.Sprintf("cannot start from the initial values: %v", e.Cause)
	}
	return fmt.Sprintf("found no valid start in %d tries: %v", e.Tries, e.Cause)
}

func (e *StartError) Unwrap() error { return e.Cause }

// Start draws points uniformly from (-2, 2) until the density and its gradient
// are finite at one, or returns a *StartError. If given is not nil, it overwrites
// the coordinates that the user has fixed.
func Start(ctx context.Context, density Density, rng *rand.Rand, given func(x []float64) error) ([]float64, error) {
	x, grad := make([]float64, density.Dim()), make([]float64, density.Dim())
	failure := &StartError{}
	for radius := float64(startRadius); failure.Tries < wideTries+narrowTries; failure.Tries++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if failure.Tries >= wideTries {
			radius *= 0.6
		}
		scatterStart(x, radius, rng)
		if given != nil {
			if err := given(x); err != nil {
				return nil, err
			}
		}
		if failure.Tries > 0 && slices.Equal(x, failure.Position) {
			break // nothing is left to chance
		}
		_, err := evaluateStart(density, x, grad)
		var refused *StartError
		if !errors.As(err, &refused) {
			return x, err
		}
		failure.Position, failure.Cause = refused.Position, refused.Cause
	}
	return nil, failure
}

func scatterStart(x []float64, radius float64, rng *rand.Rand) {
	for i := range x {
		x[i] = radius * (2*rng.Float64() - 1)
	}
}

// evaluateStart is Gradient, with a *StartError if a chain cannot begin at x.
func evaluateStart(density Density, x, grad []float64) (float64, error) {
	lp, err := density.Gradient(x, grad)
	switch {
	case err != nil && !Recoverable(err):
		return 0, err
	case err != nil:
	case math.IsNaN(lp) || math.IsInf(lp, 0):
		err = fmt.Errorf("the log density is %v", lp)
	case !vec.AllFinite(grad):
		err = errors.New("the gradient is not finite")
	default:
		return lp, nil
	}
	return 0, &StartError{Tries: 1, Position: slices.Clone(x), Cause: err}
}

// Finite adapts a density to an optimiser: it is -Inf at a point that is rejected
// or where anything is not finite.
func Finite(ctx context.Context, density Density) climb.Function {
	return func(x, grad []float64) (float64, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		lp, err := evaluateStart(density, x, grad)
		if _, refused := errors.AsType[*StartError](err); refused {
			return math.Inf(-1), nil
		}
		return lp, err
	}
}
