package target

import (
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// translation is a formula model as a Stan program and its data.
type translation struct {
	Program    string
	data       data.Set
	notes      []string
	warnings   []string
	priors     []regress.Statement
	predictors []string
	// adaptDelta replaces the default target acceptance if it is higher.
	adaptDelta float64
	// arrange turns the program's variables into the fit's. It may rename them,
	// change their roles, reorder them and leave some out; each keeps its Column.
	arrange func([]draws.Variable) []draws.Variable
	// OnDemand lists the arrays that formulaDraws computes.
	OnDemand []Array
}

// ReadData returns the data that a request's Stan program is given.
func (r *Source) ReadData() (data.Set, error) {
	if r.Formula == nil {
		var declared []*syntax.Decl
		if r.Program.Given() && r.holdsTable() {
			program, err := r.Compile()
			if err != nil {
				return nil, err
			}
			declared = program.Tree.Variables(syntax.Data)
		}
		set, _, err := r.programData(declared)
		return set, err
	}
	t, err := translateFormula(r)
	if err != nil {
		return nil, err
	}
	return t.data, nil
}
