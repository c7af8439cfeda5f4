package fitcore

import (
	"context"

	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// translation is a formula model as a Stan program and its data.
type translation struct {
	program    string
	data       data.Set
	notes      []string
	warnings   []string
	priors     []Prior
	predictors []string
	// adaptDelta replaces the default target acceptance if it is higher.
	adaptDelta float64
	// arrange turns the program's variables into the fit's. It may rename them,
	// change their roles, reorder them and leave some out; each keeps its Column.
	arrange func([]Variable) []Variable
	// onDemand lists the arrays that formulaDraws computes.
	onDemand []array
}

// requestData returns the data that a request's Stan program is given.
func requestData(ctx context.Context, r Request) (data.Set, error) {
	if r.Formula == nil {
		var declared []*syntax.Decl
		if r.Program.Given() && r.holdsTable() {
			program, err := r.compile()
			if err != nil {
				return nil, err
			}
			declared = program.Tree.Variables(syntax.Data)
		}
		set, _, err := r.programData(declared)
		return set, err
	}
	t, err := translateFormula(ctx, r)
	if err != nil {
		return nil, err
	}
	return t.data, nil
}
