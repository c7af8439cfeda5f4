package question

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// keepsOrder lists the functions whose i-th result comes from the i-th element of their arguments.
var keepsOrder = strings.Fields(`add subtract plus minus elt_multiply elt_divide elt_pow divide pow fma fmin fmax fdim
	exp exp2 expm1 log log2 log10 log1p log1m log1p_exp log_inv_logit log1m_inv_logit logit inv_logit inv_cloglog Phi Phi_approx inv_Phi
	sqrt cbrt square inv inv_sqrt inv_square abs fabs round floor ceil trunc tanh atanh softmax log_softmax
	transpose to_vector to_row_vector to_array_1d`)

// labelsOf names the elements of a vector that the expression computes one by one
// from labelled variables. It is nil if the expression may reorder or mix them, as
// sort_asc and a matrix product do, or joins vectors whose labels differ.
func labelsOf(e syntax.Expr, operands []operand) []string {
	var args []syntax.Expr
	switch e := e.(type) {
	case *syntax.Ident:
		at := slices.IndexFunc(operands, func(o operand) bool { return o.name == e.Name })
		if at < 0 || len(operands[at].Dims) != 1 {
			return nil
		}
		return distinguishing(operands[at].variables)
	case *syntax.Promote:
		return labelsOf(e.X, operands)
	case *syntax.Call:
		args = slices.DeleteFunc(slices.Clone(e.Args), func(arg syntax.Expr) bool {
			return arg.Info().Type.Depth+arg.Info().Type.Kind.Rank() == 0
		})
		scaling := e.Name == "multiply" && len(args) == 1
		if !scaling && !slices.Contains(keepsOrder, e.Name) {
			return nil
		}
	}
	var labels []string
	for i, arg := range args {
		own := labelsOf(arg, operands)
		if i > 0 && !slices.Equal(own, labels) {
			return nil
		}
		labels = own
	}
	return labels
}

// distinguishing returns the indices in which variables differ, or their whole names if they are of several arrays.
func distinguishing(variables []draws.Variable) []string {
	if len(variables) == 0 {
		return nil
	}
	_, first := draws.Split(variables[0].Name)
	indices, varies := make([][]string, len(variables)), make([]bool, len(first))
	for i, v := range variables {
		_, indices[i] = draws.Split(v.Name)
		if v.Base != variables[0].Base || len(first) == 0 {
			return draws.Names(variables)
		}
		for k := range first {
			varies[k] = varies[k] || len(indices[i]) != len(first) || indices[i][k] != first[k]
		}
	}
	labels := make([]string, len(variables))
	for i, all := range indices {
		var kept []string
		for k, index := range all {
			if len(all) != len(first) || varies[k] || !slices.Contains(varies, true) {
				kept = append(kept, index)
			}
		}
		labels[i] = strings.Join(kept, ",")
	}
	return labels
}

// unlessCounting returns nil for the labels 1, 2, 3 and so on.
func unlessCounting(labels []string) []string {
	for i, label := range labels {
		if label != strconv.Itoa(i+1) {
			return labels
		}
	}
	return nil
}
