package formula

import (
	"slices"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/table"
)

// Group is one varying-effects term, such as (1 + x | g).
type Group struct {
	Name string
	// ID is the p of (1 | p | g). The terms that share it and their groups are correlated.
	ID string
	// Factor has the fitted levels first; new rows may add others after them. It is nil if they lack its columns.
	Factor *table.Column
	// Columns are those of the table that the factor is made of.
	Columns    []string
	Effects    *Matrix
	Correlated bool
}

// groupTerm is a term (effects | g), where g crosses one or more factors.
type groupTerm struct {
	name, id   string
	factors    []*expr
	effects    *termSet
	correlated bool
	source     *expr
}

// addGroups returns the labels of the terms that e stands for. It names nested factors as lme4 does: a/b gives a and b:a.
func (p *partTerms) addGroups(e *expr, bracketed bool) (labels []string) {
	left, right := e.args[0], e.args[1]
	g := groupTerm{correlated: e.text == "|", source: e}
	if left.isBinary("|") && len(left.args[1].args) == 0 {
		left, g.id = left.args[0], left.args[1].text
	}
	if right.isCall("gr") {
		args := match(right, "... by! cor? id? pw! cov! dist!")
		if len(args[dots].args) > 1 {
			refuse(right, "gr() takes one grouping factor")
		}
		right, g.correlated = args[dots].args[0], g.correlated && constantEvaluator().flag(args["cor"], true)
		g.id = constantEvaluator().text(args["id"], g.id)
	}
	g.effects = mustExpand(left, nil)
	grouping := mustExpand(right, nil)
	if !bracketed || len(g.effects.specials)+len(g.effects.offsets)+len(grouping.specials)+len(grouping.offsets) > 0 {
		panic(source.Errorf(e.span, "a group term needs its own brackets, with only columns in them").WithHint("write y ~ x + (1 + x | g)"))
	}
	if len(grouping.terms) == 0 || len(g.effects.terms) == 0 && !g.effects.intercept {
		refuse(e, "a group term needs an effect before the bar and a column after it")
	}
	for _, t := range grouping.terms {
		if right.withoutBrackets().isBinary("/") {
			slices.Reverse(t)
		}
		g.name, g.factors = grouping.label(t), table.Pick(grouping.variables, t)
		labels = append(labels, "("+e.args[0].String()+" "+e.text+" "+g.name+")")
		if len(t) == 1 {
			g.name = g.factors[0].plain()
		}
		p.groups = append(p.groups, g)
	}
	return labels
}

func (f *framer) group(g groupTerm, earlier []Group) Group {
	out := Group{Name: g.name, ID: g.id, Factor: f.groupFactor(g), Effects: f.matrix(g.effects), Correlated: g.correlated}
	for _, other := range earlier {
		for _, name := range out.Effects.Names {
			if other.Name == g.name && slices.Contains(other.Effects.Names, name) {
				panic(source.Errorf(g.source.span, "%s varies by %s in two terms", name, g.name).WithHint("to leave out the intercept, write (0 + x | g)"))
			}
		}
	}
	for _, e := range g.factors {
		out.Columns = e.names(out.Columns)
	}
	out.Columns = slices.DeleteFunc(out.Columns, func(name string) bool { return f.fitted.Column(name) == nil })
	return out
}

func (f *framer) groupFactor(g groupTerm) *table.Column {
	if slices.ContainsFunc(g.factors, func(e *expr) bool { return !f.available(e) }) {
		return nil
	}
	factor := f.kept(f.categories(g.factors[0]))
	for _, e := range g.factors[1:] {
		factor = combineLevels(factor, f.kept(f.categories(e)), func(slow, fast string) string { return slow + ":" + fast })
	}
	factor, levels := f.withFittedLevels(g.name, factor)
	if levels < 2 {
		refuse(g.source, "%s has only one group, so nothing can vary by it", g.name)
	}
	return factor
}
