package derive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// The data that a [Frozen] program takes beside its own: rows, from 1, and their number.
const (
	SeenRows  = "seen_rows_"
	SeenCount = "seen_count_"
)

// statistics are the functions that sum a column up in one number.
var statistics = []string{"mean", "sd", "variance", "sum", "max", "min", "quantile"}

// Frozen returns the program that takes its real statistics of columns of data,
// such as mean(y), from the [SeenRows] alone. Its parameters then mean what they do
// in a fit to those rows. size names the number of rows. The file is nil if
// the program has no such statistic.
func Frozen(file *source.File, m *flow.Model, size string) (*source.File, error) {
	var edits []edit
	visitStatistics(m, func(call *syntax.Call) {
		column := "(" + text(call.Args[0]) + ")"
		seen := call.Name + "(" + column + "[" + SeenRows + "]"
		for _, arg := range call.Args[1:] {
			seen += ", " + text(arg)
		}
		edits = append(edits, edit{call.Span, fmt.Sprintf("(size(%s) == %s ? %s) : %s)", column, size, seen, text(call))})
	})
	if edits == nil {
		return nil, nil
	}
	start := m.Program.Bodies[syntax.Data]
	start.End = start.Start
	return apply(file, append(edits, edit{start, fmt.Sprintf("int %[1]s; array[%[1]s] int %s; ", SeenCount, SeenRows)}))
}

// visitStatistics visits those of columns of data, but not one inside another.
func visitStatistics(m *flow.Model, visit func(*syntax.Call)) {
	var search func([]syntax.Expr)
	search = func(exprs []syntax.Expr) {
		for _, e := range exprs {
			if call, ok := e.(*syntax.Call); ok && summarisesColumn(m, call) {
				visit(call)
			} else {
				search(syntax.Operands(e))
			}
		}
	}
	syntax.WalkStmts(slices.Concat(m.Program.Blocks[syntax.TransformedData:]...), func(s syntax.Stmt) {
		exprs, _ := syntax.Parts(s)
		search(exprs)
	})
}

// summarisesColumn leaves out a window such as y[1:t], which may happen to reach
// every row, and whole numbers, which may be sizes.
func summarisesColumn(m *flow.Model, call *syntax.Call) bool {
	if call.User != nil || !slices.Contains(statistics, call.Name) || !call.Type.IsContinuous() || !call.Type.IsScalar() {
		return false
	}
	column, window := call.Args[0], false
	syntax.WalkExpr(column, func(e syntax.Expr) {
		switch e := e.(type) {
		case *syntax.Indexed:
			window = window || slices.ContainsFunc(e.Indices, func(i syntax.Index) bool { return i.From != nil || i.To != nil })
		case *syntax.Call:
			window = window || slices.Contains([]string{"head", "tail", "segment"}, e.Name)
		}
	})
	return !window && column.Info().Type.Rank() == 1 && len(m.Parameters(column)) == 0
}

// Original names the data variable in which a [Pinned] program takes the real
// values of an observed one.
func Original(variable string) string { return variable + "_original_" }

// Pinned returns the program whose statistics of the observations, such as the
// sd(y) that scales a prior, are of their [Original] values whatever is simulated.
func Pinned(file *source.File, m *flow.Model) (*source.File, error) {
	end := m.Program.Bodies[syntax.Data]
	end.Start = end.End
	declarations := ""
	for _, v := range m.Observed() {
		declarations += " " + unconstrained(v.Decl.Type) + " " + Original(v.Name) + ";"
	}
	edits := []edit{{end, declarations}}
	visitStatistics(m, func(call *syntax.Call) {
		syntax.WalkExpr(call, func(e syntax.Expr) {
			if id, ok := e.(*syntax.Ident); ok && slices.Contains(m.Observed(), id.Symbol) {
				edits = append(edits, edit{id.Span, strings.Replace(id.Span.Text(), id.Name, Original(id.Name), 1)})
			}
		})
	})
	return apply(file, edits)
}
