package formula

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

const maxLags = 50

// groupTerm is a term (effects | g), where g crosses one or more factors.
type groupTerm struct {
	name       string
	factors    []*expr
	effects    *termSet
	correlated bool
	source     *expr
}

// expand works out the terms of every part of the formula.
func (d *Design) expand(ev *evaluator) {
	f := d.formula
	left := f.leftNames()
	dot := slices.DeleteFunc(d.fitted.Names(), func(name string) bool { return slices.Contains(left, name) })
	d.mean = mustExpand(f.mean, dot)
	if v, ok := d.mean.index[f.response.String()]; ok && slices.ContainsFunc(d.mean.terms, func(t term) bool { return slices.Contains(t, v) }) {
		refuse(d.mean.variables[v], "%s is the response, so it cannot also be a predictor", f.response)
	}
	for _, t := range d.mean.terms {
		d.Terms = append(d.Terms, d.mean.label(t))
	}
	for _, v := range d.mean.used() {
		d.Predictors = v.names(d.Predictors)
	}
	d.Predictors = slices.DeleteFunc(d.Predictors, func(name string) bool { return d.fitted.Column(name) == nil })
	for _, special := range d.mean.specials {
		if isGroupTerm(special) {
			d.addGroups(special)
		} else {
			d.addAutoregression(ev, special)
		}
	}
	if f.sigma != nil {
		d.sigma = mustExpand(f.sigma, dot)
		if len(d.sigma.specials) > 0 {
			refuse(d.sigma.specials[0], "the formula for sigma takes no group or ar() terms")
		}
	}
}

func mustExpand(e *expr, dot []string) *termSet {
	s, err := expandTerms(e, dot)
	if err != nil {
		panic(err)
	}
	return s
}

// used lists the variables that some term has.
func (s *termSet) used() []*expr {
	return table.Pick(s.variables, term(nil).union(slices.Concat(s.terms...)))
}

// addGroups names nested factors as lme4 does: a/b gives a and b:a.
func (d *Design) addGroups(e *expr) {
	effects, grouping := mustExpand(e.args[0], nil), mustExpand(e.args[1], nil)
	if isGroupTerm(e.args[0]) || len(effects.specials)+len(effects.offsets)+len(grouping.specials)+len(grouping.offsets) > 0 || e == d.formula.mean {
		panic(source.Errorf(e.span, "a group term needs its own brackets, with only columns in them").WithHint("write y ~ x + (1 + x | g)"))
	}
	if len(grouping.terms) == 0 || len(effects.terms) == 0 && !effects.intercept {
		refuse(e, "a group term needs an effect before the bar and a column after it")
	}
	for _, t := range grouping.terms {
		if e.args[1].withoutBrackets().isBinary("/") {
			slices.Reverse(t)
		}
		g := groupTerm{name: grouping.label(t), factors: table.Pick(grouping.variables, t), effects: effects, correlated: e.text == "|", source: e}
		d.Terms = append(d.Terms, "("+e.args[0].String()+" "+e.text+" "+g.name+")")
		if len(t) == 1 && g.factors[0].kind == nameExpr {
			g.name = g.factors[0].text
		}
		d.groups = append(d.groups, g)
	}
}

// addAutoregression reads ar(p, time, gr), or brms's order ar(time, gr, p).
func (d *Design) addAutoregression(ev *evaluator, e *expr) {
	if d.Lags > 0 {
		refuse(e, "a formula can have only one ar() term")
	}
	parameters := "time? gr? p?"
	if len(e.args) > 0 && e.args[0].kind == numberExpr {
		parameters = "p? time? gr?"
	}
	args := match(e, parameters)
	d.Lags, d.time, d.series = ev.count(args["p"], 1, maxLags), args["time"], args["gr"]
	d.Terms = append(d.Terms, e.String())
}
