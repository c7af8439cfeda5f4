package fitcore

import (
	"context"
	"errors"

	"github.com/mixwell/mixwell/internal/source"
	"github.com/mixwell/mixwell/internal/stan/data"
)

var errNoEngine = errors.New("this build cannot run Stan programs")

func prepare(context.Context, Request) (*target, error) { return nil, errNoEngine }

func locate(err error) Rejection { return Rejection{Cause: err.Error()} }

// Checked describes a program that has no errors.
type Checked struct {
	Warnings source.Errors `json:"-"`
	// Functions are those of its functions block.
	Functions []Function `json:"functions"`
	// Bound is set if the model was also prepared with its data. Dimension is then
	// the number of unconstrained parameters, and Variables that of columns.
	Bound     bool `json:"bound"`
	Dimension int  `json:"dimension"`
	Variables int  `json:"variables"`
}

// Function is a function that a program defines.
type Function struct {
	Name      string     `json:"name"`
	Returns   string     `json:"returns"`
	Arguments []Argument `json:"arguments"`
}

// Argument is an argument of a [Function].
type Argument struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Check parses and type-checks a request's program and, if the request has data,
// prepares the model too. An error with a place matches *source.Error, and
// several match source.Errors.
func Check(context.Context, Request) (*Checked, error) { return nil, errNoEngine }

// Called is the result of a function, and what it printed.
type Called struct {
	Value  data.Value `json:"value"`
	Output string     `json:"output,omitempty"`
}

// Call calls a function of a request's program. r.Data holds the arguments by
// name, and r.Settings.Seed seeds its random numbers.
func Call(_ context.Context, _ Request, _ string) (*Called, error) { return nil, errNoEngine }

// ReadIncludes reads the files that a program on disk includes.
func ReadIncludes(File, ...string) (map[string]string, error) { return nil, nil }

// Densities holds a log density and its gradient at some points.
type Densities struct {
	Points []DensityAt `json:"points"`
	Output string      `json:"output,omitempty"`
}

// DensityAt is the log density and its gradient at one point.
type DensityAt struct {
	LP       Number   `json:"lp"`
	Gradient []Number `json:"gradient"`
	// Rejected says why the program rejected the point, if it did.
	Rejected string `json:"rejected,omitempty"`
}

// Evaluate computes the log density of a request's model at the unconstrained
// points in a file of the form {"params_r": [[…], …]}.
func Evaluate(context.Context, Request, File, bool) (*Densities, error) { return nil, errNoEngine }
