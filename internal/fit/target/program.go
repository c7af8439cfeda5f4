package target

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Prepare makes a request's program or formula ready to be fitted.
func (r *Source) Prepare(ctx context.Context) (*Target, error) {
	return Guard(func() (*Target, error) {
		if r.Formula != nil {
			return prepareFormula(ctx, r)
		}
		program, err := r.Compile()
		if err != nil {
			return nil, err
		}
		return PrepareProgram(ctx, r, program)
	})
}

// PrepareProgram is [Source.Prepare] for a program that is compiled already.
func PrepareProgram(ctx context.Context, r *Source, program *lower.Program) (*Target, error) {
	set, notes, err := r.programData(program.Tree.Variables(syntax.Data))
	if err != nil {
		return nil, err
	}
	t, err := bind(ctx, r, program, set)
	if err != nil {
		return nil, err
	}
	t.Notes, t.Warnings = append(notes, t.Notes...), Texts(program.Warnings)
	t.Variables = showFirst(string(r.Program.Content), t.Variables)
	return t, nil
}

func prepareFormula(ctx context.Context, r *Source) (*Target, error) {
	m, err := r.Regression()
	if err != nil {
		return nil, err
	}
	text := m.Program()
	program, err := lower.Compile(&source.File{Name: "formula.stan", Text: text}, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: the program that it wrote for this formula is not valid:\n%w", parallel.ErrBug, err)
	}
	t, err := bind(ctx, r, program, m.Data(m.Fitted))
	if err != nil {
		return nil, err
	}
	t.Variables, t.OnDemand = ReportedVariables(m, t.Variables), OnDemand(m)
	t.Generated, t.Notes = text, slices.Concat(m.Notes, t.Notes)
	// The checker would warn only of how the program is written, which is not the user's doing.
	t.Warnings, t.Priors, t.Predictors, t.AdaptDelta = m.Warnings, m.Priors(), m.Design.Predictors, m.AdaptDelta()
	return t, nil
}

var blockRoles = map[syntax.BlockKind]draws.Block{syntax.Parameters: draws.Parameter, syntax.TransformedParameters: draws.Transformed, syntax.GeneratedQuantities: draws.Generated}

// bind gives a program its data, with the seed and the initial values of r.
func bind(ctx context.Context, r *Source, program *lower.Program, set data.Set) (*Target, error) {
	output := &Output{}
	model, err := program.Bind(ctx, set, lower.Options{Seed: r.Seed, Print: output})
	if err == nil {
		count := 0
		for _, v := range model.Variables() {
			count += v.Size
		}
		err = checkVariableCount(count)
	}
	if err == nil {
		err = model.Prepare(ctx)
	}
	if err != nil {
		return nil, output.Before(err)
	}
	names := model.Columns()
	t := &Target{
		Dim: model.Dim(), Width: len(names), Variables: make([]draws.Variable, 0, len(names)), Output: output, Explain: model.Explain, Describe: model.Describe,
		NewDensity: func(ctx context.Context, jacobian bool) sampler.Density {
			return model.NewDensity(ctx, jacobian)
		},
		NewWriter: func(ctx context.Context, rng *rand.Rand) Writer { return model.NewWriter(ctx, rng) },
	}
	if r.Formula == nil {
		t.Model = checks.Adopt(program, model, set, r.Include(), r.Seed)
	}
	for _, v := range model.Variables() {
		for range v.Size {
			column := len(t.Variables)
			t.Variables = append(t.Variables, draws.Variable{
				Name: names[column], Base: v.Name, Block: blockRoles[v.Block], Integer: v.Integer,
				Lower: v.Lower, Upper: v.Upper, Line: v.Line, Column: column,
			})
		}
		if v.Block != syntax.GeneratedQuantities {
			t.Settled = len(t.Variables)
		}
	}
	return t, t.useInitialValues(r.Init, model)
}

// useInitialValues also takes a lone number R, which as in Stan draws each unconstrained start from (-R, R).
func (t *Target) useInitialValues(file File, model *lower.Model) error {
	radius, err := strconv.ParseFloat(strings.TrimSpace(string(file.Content)), 64)
	if err == nil && !(radius >= 0 && radius <= math.MaxFloat64) {
		return fmt.Errorf("the starts cannot lie within %g of 0: give a number of 0 or more, or a file of values", radius)
	}
	if err == nil {
		t.Initialize = func(x []float64) error {
			vec.Affine(x, x, radius/2, 0) // they come from (-2, 2)
			return nil
		}
		return nil
	}
	values, err := ReadValues(file)
	if err != nil || len(values) == 0 {
		return err
	}
	t.Initialize = func(x []float64) error { return model.Initialize(values, x) }
	parameters := map[string]bool{}
	for _, v := range model.Variables() {
		parameters[v.Name] = v.Block == syntax.Parameters
	}
	for _, name := range values.Names() {
		if !parameters[name] {
			t.Notes = append(t.Notes, fmt.Sprintf("The initial value of %s is not used, since the program has no such parameter.", name))
		}
	}
	return nil
}

// Texts returns the warnings as they are printed.
func Texts(warnings source.Errors) []string {
	return lists.Map(warnings, (*source.Error).Error)
}
