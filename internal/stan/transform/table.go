package transform

import (
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

type (
	builder = graph.Builder
	number  = graph.Real
)

// Transform is one constrained vector or matrix type. A value is a row-major
// rows × columns matrix, and a vector has one column. Its free numbers are in
// Stan's order, in which a matrix of them runs column by column.
type Transform struct {
	// Free returns how many numbers stand for a value; it is negative for sizes
	// that the type cannot have.
	Free        func(rows, columns int) int
	Constrain   func(b *builder, free []number, rows, columns int) (x []number, logJacobian number)
	Unconstrain func(b *builder, x []number, rows, columns int) []number
	// Check fails the evaluation unless x, the variable called name, is of the type.
	Check func(b *builder, x []number, rows, columns int, name string)
	// Range holds every element.
	Range graph.Domain
}

var correlation = graph.Domain{Min: -1, Max: 1}

// Table holds the transform of each constrained type.
var Table = map[syntax.Constraint]Transform{
	syntax.Ordered:          ordered(false),
	syntax.PositiveOrdered:  ordered(true),
	syntax.Simplex:          columnStochastic,
	syntax.ColumnStochastic: columnStochastic,
	syntax.RowStochastic:    rowStochastic,
	syntax.UnitVector:       unitVector,
	syntax.SumToZeroVector:  sumToZeroVector,
	syntax.SumToZeroMatrix:  sumToZeroMatrix,
	syntax.CholeskyCorr:     choleskyCorr,
	syntax.CholeskyCov:      choleskyCov,
	syntax.CorrMatrix:       corrMatrix,
	syntax.CovMatrix:        covMatrix,
}
