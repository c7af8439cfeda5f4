package check

import (
	"strings"

	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Old names of functions are rewritten here rather than in the parser, since
// they apply only where the user has not defined the name.
var (
	renamed = map[string]string{
		"binomial_coefficient_log": "lchoose",
		"cov_exp_quad":             "gp_exp_quad_cov",
		"fabs":                     "abs",
		"integrate_ode":            "integrate_ode_rk45",
		"multiply_log":             "lmultiply",
	}
	// suffixes pairs today's suffix with the old one, the longer old ones first.
	suffixes = [][2]string{{"_lccdf", "_ccdf_log"}, {"_lcdf", "_cdf_log"}, {"_lpdf", "_log"}, {"_lpmf", "_log"}}
)

// todaysName returns the function that an old name stands for.
func (c *checker) todaysName(name string) (string, bool) {
	if today, ok := renamed[name]; ok {
		return today, true
	}
	for _, s := range suffixes {
		if family, ok := strings.CutSuffix(name, s[1]); ok && c.isFunction(family+s[0]) {
			return family + s[0], true
		}
	}
	return "", false
}

// modernize renames a call, whose arguments are checked, if its name is old.
func (c *checker) modernize(call *syntax.Call) {
	today, old := c.todaysName(call.Name)
	if !old {
		return
	}
	user, _ := c.matchUser(call)
	if user != nil {
		return
	}
	c.program.NoteOld(call.NameSpan, call.Name, today)
	if len(c.library.Overloads(call.Name)) == 0 { // the library keeps an old name whose types differ from today's
		call.Name = today
	}
}

// familyFunction returns the function of a family with today's suffix, or a user's with the old one.
func (c *checker) familyFunction(family, suffix string) (string, bool) {
	for _, s := range suffixes {
		if s[0] == suffix && !c.isFunction(family+suffix) && len(c.functions[family+s[1]]) > 0 {
			return family + s[1], true
		}
	}
	return family + suffix, c.isFunction(family + suffix)
}

// replaceIfElse turns if_else(c, a, b), whose result is real, into c ? a : b.
func (c *checker) replaceIfElse(call *syntax.Call) syntax.Expr {
	if call.Name != "if_else" || len(call.Args) != 3 || c.isFunction(call.Name) {
		return call
	}
	c.program.NoteOld(call.NameSpan, "if_else(c, a, b)", "c ? a : b")
	e := &syntax.Conditional{ExprInfo: call.ExprInfo, Cond: call.Args[0], Then: call.Args[1], Else: call.Args[2]}
	t := c.typeOf(e)
	if t.Is(types.Int) {
		t = types.Real.Type()
	}
	c.settle(e, t)
	return e
}
