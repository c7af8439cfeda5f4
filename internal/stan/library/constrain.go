package library

import (
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/linalg"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/transform"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// The transforms of constrained types as functions: *_constrain, *_jacobian,
// which also adds the log Jacobian, and *_unconstrain.

func init() {
	defineBounding("lower_bound", 1, func(s *transform.Scalar, lower, _ number) { s.Lower = lower })
	defineBounding("upper_bound", 1, func(s *transform.Scalar, upper, _ number) { s.Upper = upper })
	defineBounding("lower_upper_bound", 2, func(s *transform.Scalar, lower, upper number) { s.Lower, s.Upper = lower, upper })
	defineBounding("offset_multiplier", 2, func(s *transform.Scalar, offset, scale number) { s.Offset, s.Multiplier = offset, scale })
	const vector, matrix = types.Vector, types.Matrix
	for _, t := range []typeTransform{
		{name: "ordered", constraint: syntax.Ordered, free: vector, kind: vector},
		{name: "positive_ordered", constraint: syntax.PositiveOrdered, free: vector, kind: vector},
		{name: "unit_vector", constraint: syntax.UnitVector, free: vector, kind: vector},
		{name: "simplex", constraint: syntax.Simplex, free: vector, kind: vector, moreRows: 1},
		{name: "sum_to_zero", constraint: syntax.SumToZeroVector, free: vector, kind: vector, moreRows: 1},
		{name: "sum_to_zero", constraint: syntax.SumToZeroMatrix, free: matrix, kind: matrix, moreRows: 1, moreColumns: 1},
		{name: "stochastic_column", constraint: syntax.ColumnStochastic, free: matrix, kind: matrix, moreRows: 1},
		{name: "stochastic_row", constraint: syntax.RowStochastic, free: matrix, kind: matrix, moreColumns: 1},
		{name: "cholesky_factor_corr", constraint: syntax.CholeskyCorr, free: vector, kind: matrix, sizes: 1},
		{name: "cholesky_factor_cov", constraint: syntax.CholeskyCov, free: vector, kind: matrix, sizes: 2},
		{name: "corr_matrix", constraint: syntax.CorrMatrix, free: vector, kind: matrix, sizes: 1},
		{name: "cov_matrix", constraint: syntax.CovMatrix, free: vector, kind: matrix, sizes: 1},
	} {
		t.register()
	}
}

// defineBounding adds the functions of a constraint on each number, which takes count arguments.
func defineBounding(name string, count int, set func(s *transform.Scalar, first, last number)) {
	rule := func(args []types.Type) (types.Type, bool) {
		if len(args) != 1+count {
			return types.Type{}, false
		}
		t, ok := realShape(args[:1])
		return t, ok && !slices.ContainsFunc(args[1:], func(limit types.Type) bool {
			joined, ok := broadcastShape([]types.Type{t, limit})
			return !ok || !joined.Equal(t)
		})
	}
	run := func(c *Call) value.Value {
		for i := 1; i <= count; i++ {
			if !c.Args[i].IsScalar() {
				c.SameDims(0, i)
			}
		}
		out := make([]number, c.Args[0].Len())
		for i := range out {
			s := transform.Free
			set(&s, c.Args[1].At(i), c.Args[count].At(i))
			x := c.Args[0].At(i)
			if strings.HasSuffix(c.Name, "_unconstrain") {
				c.Require(c.And(c.LessEqual(s.Lower, x), c.LessEqual(x, s.Upper)), c.Name, "the argument must be within the bounds")
				out[i] = s.Unconstrain(c.Builder, x)
			} else {
				var logJacobian number
				out[i], logJacobian = s.Constrain(c.Builder, x)
				c.noteJacobian(logJacobian)
			}
		}
		return value.New(out, c.Args[0].Dims()...)
	}
	for _, suffix := range []string{"_constrain", "_jacobian", "_unconstrain"} {
		defineRule(name+suffix, "(T"+strings.Repeat(", T | real", count)+") => T, element by element", rule, Builtin{Run: run})
	}
}

func (c *Call) noteJacobian(logJacobian number) {
	if strings.HasSuffix(c.Name, "_jacobian") {
		c.AddJacobian(logJacobian)
	}
}

// typeTransform is the transform of a constrained vector or matrix type. The
// value's sizes are given as arguments, or else exceed those of the free numbers.
type typeTransform struct {
	name                         string
	constraint                   syntax.Constraint
	free, kind                   types.Kind
	sizes, moreRows, moreColumns int
}

func (t typeTransform) register() {
	add := func(suffix string, from, to types.Kind, sizes int, run implementation) {
		description := "(array[...] " + from.String() + strings.Repeat(", int", sizes) + ") => array[...] " + to.String()
		defineRule(t.name+suffix, description, func(args []types.Type) (types.Type, bool) {
			if len(args) != 1+sizes || args[0].Kind != from {
				return types.Type{}, false
			}
			return to.Type().Array(args[0].Depth), !slices.ContainsFunc(args[1:], func(size types.Type) bool { return !size.Is(types.Int) })
		}, Builtin{Run: run})
	}
	add("_constrain", t.free, t.kind, t.sizes, t.constrain)
	add("_jacobian", t.free, t.kind, t.sizes, t.constrain)
	add("_unconstrain", t.kind, t.free, 0, t.unconstrain)
}

// innerSizes returns the sizes of the vectors or matrices in the first argument.
func (c *Call) innerSizes() (rows, columns int) {
	sizes := c.Args[0].Dims()[c.Types[0].Depth:]
	return sizes[0], value.Size(sizes[1:])
}

// mapInner applies f to each vector or matrix of the first argument. Each result is rows × columns.
func (c *Call) mapInner(rows, columns int, f func(x []number) []number) value.Value {
	outer, size := c.Args[0].Dims()[:c.Types[0].Depth], value.Size(c.Args[0].Dims()[c.Types[0].Depth:])
	dims := slices.Concat(outer, []int{rows, columns}[:c.Result.Kind.Rank()])
	out := c.Alloc(dims...)
	for i := range value.Size(outer) {
		copy(out[i*rows*columns:], f(slices.Clip(c.Args[0].Reals()[i*size:][:size])))
	}
	return value.New(out, dims...)
}

func (t typeTransform) constrain(c *Call) value.Value {
	freeRows, freeColumns := c.innerSizes()
	rows, columns := freeRows+t.moreRows, freeColumns+t.moreColumns
	if t.sizes > 0 {
		rows, columns = c.Int(1), c.Int(t.sizes)
	}
	CheckedSize(c.Builder, c.Name, []int{rows, columns})
	rule := transform.Table[t.constraint]
	c.mustAgree("the free numbers given and those needed", freeRows*freeColumns, t.freeCount(c, rows, columns))
	return c.mapInner(rows, columns, func(free []number) []number {
		x, logJacobian := rule.Constrain(c.Builder, linalg.Transpose(free, freeRows, freeColumns), rows, columns)
		c.noteJacobian(logJacobian)
		return x
	})
}

func (t typeTransform) freeCount(c *Call, rows, columns int) int {
	count := transform.Table[t.constraint].Free(rows, columns)
	if count < 0 || (t.sizes == 1 && rows != columns) {
		c.Fail("%s: a %s cannot be %d × %d", c.Name, t.constraint, rows, columns)
	}
	return count
}

func (t typeTransform) unconstrain(c *Call) value.Value {
	rows, columns := c.innerSizes()
	rule, freeRows, freeColumns := transform.Table[t.constraint], t.freeCount(c, rows, columns), 1
	if t.sizes == 0 {
		freeRows, freeColumns = rows-t.moreRows, columns-t.moreColumns
	}
	return c.mapInner(freeRows, freeColumns, func(x []number) []number {
		rule.Check(c.Builder, x, rows, columns, c.Name)
		return linalg.Transpose(rule.Unconstrain(c.Builder, x, rows, columns), freeColumns, freeRows)
	})
}
