package workflow

import (
	"context"
	"fmt"
	"math"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

type (
	// Value is a Stan value: its Dims, its Reals with the last index running fastest, and a tuple's Items.
	Value = data.Value
	// Values holds a [Value] for each name.
	Values = data.Set
	// Errors lists errors or warnings, each with its place in a program.
	Errors = source.Errors
)

// Checked describes a program that has no errors.
type Checked struct {
	// Warnings have their places; WarningTexts are the same as they are printed.
	Warnings     Errors   `json:"-"`
	WarningTexts []string `json:"warnings"`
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
func Check(ctx context.Context, r fitcore.Request) (*Checked, error) {
	return target.Guard(func() (*Checked, error) {
		program, err := sourceOf(r).Compile()
		if err != nil {
			return nil, err
		}
		checked := &Checked{Warnings: program.Warnings, WarningTexts: target.Texts(program.Warnings), Functions: []Function{}}
		for _, f := range program.Tree.Functions {
			function := Function{Name: f.Name, Returns: f.Signature.Result.String()}
			for _, p := range f.Params {
				function.Arguments = append(function.Arguments, Argument{p.Name, p.Type.String()})
			}
			checked.Functions = append(checked.Functions, function)
		}
		if !r.Data.Given() {
			return checked, nil
		}
		t, err := target.PrepareProgram(ctx, sourceOf(r), program)
		if err != nil {
			return nil, err
		}
		checked.Bound, checked.Dimension, checked.Variables = true, t.Dim, len(t.Variables)
		return checked, nil
	})
}

// Called is the result of a function, and what it printed.
type Called struct {
	Value  Value  `json:"value"`
	Output string `json:"output,omitempty"`
}

// Call calls a function of a request's program. r.Data holds the arguments by
// name, and r.Settings.Seed seeds its random numbers.
func Call(ctx context.Context, r fitcore.Request, function string) (*Called, error) {
	return target.Guard(func() (*Called, error) {
		program, err := sourceOf(r).Compile()
		if err != nil {
			return nil, err
		}
		arguments, err := target.ReadValues(target.File(r.Data))
		if err != nil {
			return nil, err
		}
		var output target.Output
		value, err := program.Call(ctx, function, arguments, lower.Options{Seed: r.Settings.Seed, Print: &output})
		if err != nil {
			return nil, output.Before(err)
		}
		return &Called{value, output.String()}, nil
	})
}

// Densities holds a log density and its gradient at some points.
type Densities struct {
	Points []DensityAt `json:"points"`
	Output string      `json:"output,omitempty"`
}

// DensityAt is the log density and its gradient at one point.
type DensityAt struct {
	LP       fitcore.Number   `json:"lp"`
	Gradient []fitcore.Number `json:"gradient"`
	// Rejected says why the program rejected the point, if it did.
	Rejected string `json:"rejected,omitempty"`
}

// Evaluate computes the log density of a request's model at the unconstrained
// points in a file of the form {"params_r": [[…], …]}.
func Evaluate(ctx context.Context, r fitcore.Request, at fitcore.File, jacobian bool) (*Densities, error) {
	t, err := sourceOf(r).Prepare(ctx)
	if err != nil {
		return nil, err
	}
	points, err := readPoints(at, t.Dim)
	if err != nil {
		return nil, err
	}
	return target.Guard(func() (*Densities, error) {
		result, density := &Densities{Points: make([]DensityAt, len(points))}, t.NewDensity(ctx, jacobian)
		for i, x := range points {
			gradient := make([]float64, t.Dim)
			lp, err := density.Gradient(x, gradient)
			if err != nil && !sampler.Recoverable(err) {
				return nil, t.Output.Before(err)
			}
			if err != nil {
				result.Points[i].Rejected, lp = err.Error(), math.Inf(-1)
				vec.Fill(gradient, math.NaN())
			}
			result.Points[i].LP, result.Points[i].Gradient = fitcore.Number(lp), draws.Numbers(gradient)
		}
		result.Output = t.Output.String()
		return result, nil
	})
}

func readPoints(file fitcore.File, dim int) ([][]float64, error) {
	set, err := target.ReadValues(target.File(file))
	if err != nil {
		return nil, err
	}
	value, ok := set["params_r"]
	if !ok || len(value.Dims) < 1 || len(value.Dims) > 2 || value.Items != nil {
		return nil, fmt.Errorf(`%s must hold a list of points, as in {"params_r": [[0.1, -1], [0, 2]]}`, file.Name)
	}
	count, size := 1, value.Dims[len(value.Dims)-1]
	if len(value.Dims) == 2 {
		count = value.Dims[0]
	}
	if size != dim {
		return nil, fmt.Errorf("the points in %s have %d coordinates, but the model has %d on the unconstrained scale", file.Name, size, dim)
	}
	points := make([][]float64, count)
	for i := range points {
		points[i] = value.Reals[i*dim:][:dim]
	}
	return points, nil
}
