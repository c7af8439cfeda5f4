package fitcore

import (
	"context"
	"slices"
	"strings"
)

// Priors lists the statements of a fit's Stan program that make its prior. It
// is empty for a program that cannot be read, or that leaves every prior flat.
func (f *Fit) Priors(ctx context.Context) []string {
	model := f.analysis(ctx)
	if model == nil {
		return nil
	}
	var statements []string
	for _, term := range model.Terms {
		if !term.Likelihood {
			statements = append(statements, strings.Join(strings.Fields(term.Stmt.Pos().Text()), " "))
		}
	}
	return slices.Compact(statements)
}
