package target

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// showFirst moves to the front the variables that a program names, in order, in comments that begin with
// [regress.ShowFirst]. Stan itself would list a program's working coordinates before what is computed from them.
func showFirst(program string, variables []draws.Variable) []draws.Variable {
	ranks := map[string]int{}
	for line := range strings.Lines(program) {
		names, found := strings.CutPrefix(line, regress.ShowFirst)
		if !found {
			continue
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(names, ",", " ")) {
			ranks[name] = cmp.Or(ranks[name], len(ranks)+1)
		}
	}
	if len(ranks) == 0 {
		return variables
	}
	rank := func(v draws.Variable) int { return cmp.Or(ranks[v.Base], len(ranks)+1) }
	return slices.SortedStableFunc(slices.Values(variables), func(a, b draws.Variable) int { return cmp.Compare(rank(a), rank(b)) })
}
