package workflow

import (
	"cmp"
	"context"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/internal/stats/review"
)

// otherFamilies lists, for a misfit and a family, those that may mend it.
var otherFamilies = map[findings.Kind]map[string][]string{
	review.Tails:     {"gaussian": {"student"}, "skew_normal": {"student"}, "gamma": {"lognormal"}, "weibull": {"lognormal"}},
	review.Influence: {"gaussian": {"student"}, "poisson": {"negbinomial"}, "lognormal": {"gamma"}, "gamma": {"lognormal"}},
	review.Skew: {
		"gaussian": {"lognormal", "gamma", "skew_normal"}, "student": {"lognormal", "skew_normal"},
		"lognormal": {"gamma", "weibull"}, "gamma": {"lognormal", "weibull"}, "weibull": {"lognormal", "gamma"}, "exponential": {"weibull"},
	},
	review.Spread: {"gaussian": {"lognormal", "gamma"}, "lognormal": {"gaussian"}, "gamma": {"gaussian"}},
	review.Shape:  {"gaussian": {"lognormal", "gamma"}, "lognormal": {"gaussian"}},
	review.Dispersion: {
		"poisson": {"negbinomial"}, "binomial": {"beta_binomial"}, "exponential": {"weibull", "gamma"},
		"zero_inflated_poisson": {"zero_inflated_negbinomial"}, "hurdle_poisson": {"hurdle_negbinomial"},
	},
	review.Zeros: {"poisson": {"zero_inflated_poisson", "zero_inflated_negbinomial"}, "negbinomial": {"zero_inflated_negbinomial", "hurdle_negbinomial"}},
}

// scaleOf names the parameter that sets a family's spread, where that is not sigma. A hurdle or extra zeros do not change it.
var scaleOf = map[string]string{"gamma": "shape", "weibull": "shape", "beta": "phi", "negbinomial": "phi"}

// formulaEditor makes changes to a fit's formula.
type formulaEditor struct {
	formula fitcore.Formula
	family  string
	columns []*Covariate
	// Of several responses, the text between these is edited.
	before, after string
}

func newFormulaEditor(ctx context.Context, f *fitcore.Fit) (*formulaEditor, error) {
	r, err := RequestWithoutData(ctx, f)
	if err != nil {
		return nil, err
	}
	outline, err := OutlineOf(ctx, f)
	if err != nil {
		return nil, err
	}
	columns, err := formulaCovariates(ctx, f)
	return &formulaEditor{formula: *r.Formula, family: outline.Family, columns: columns}, err
}

// of returns the editor of the bf() that has a response, if the response has one to itself.
func (e formulaEditor) of(response *regress.Response) *formulaEditor {
	text := e.formula.Text
	starts := append(bfCall.FindAllStringIndex(text, -1), []int{len(text)})
	for i, start := range starts[:len(starts)-1] {
		left, _, _ := strings.Cut(text[start[1]:], "~")
		if len(starts) > 2 && mentions(left, response.Name) {
			e.before, e.after = text[:start[0]], text[starts[i+1][0]:]
			break
		}
	}
	e.family = response.Family.Name
	return &e
}

var bfCall = regexp.MustCompile(`\bbf\(`)

func (e *formulaEditor) text() formulaText {
	return formulaText(e.formula.Text[len(e.before) : len(e.formula.Text)-len(e.after)])
}

func (e *formulaEditor) withText(label string, text formulaText) Change {
	changed := e.formula
	changed.Text = e.before + string(text) + e.after
	return Change{Label: label, Formula: &changed}
}

func (e *formulaEditor) adding(term string) Change {
	return e.withText("add "+term, e.text().with(term))
}

func (e *formulaEditor) replacing(old, term string) Change {
	text := e.text().replacing(old, term)
	if text == e.text().with(term) {
		return e.adding(term)
	}
	return e.withText("replace "+old+" by "+term, text)
}

func (e *formulaEditor) withFamily(family string) Change {
	changed := e.formula
	changed.Family, changed.Link = family, ""
	return Change{Label: "use the family " + family, Formula: &changed}
}

func (e *formulaEditor) column(name string) *Covariate {
	return e.columns[slices.IndexFunc(e.columns, func(c *Covariate) bool { return c.Name == name })]
}

func formulaRemedies(ctx context.Context, f *fitcore.Fit) (func(Misfit) []Change, error) {
	e, err := newFormulaEditor(ctx, f)
	if err != nil {
		return nil, err
	}
	model, err := contents.Of(f).Regression(ctx)
	return func(m Misfit) []Change {
		e := e.of(model.Responses[max(slices.IndexFunc(model.Responses, func(r *regress.Response) bool { return r.Name == m.Response }), 0)])
		changes := e.termChanges(m)
		for _, family := range otherFamilies[m.Kind][e.family] {
			changes = append(changes, e.withFamily(family))
			if m.Response != "" && e.before+e.after != "" {
				changes = append(changes, e.withText("give "+m.Response+" the family "+family, e.text().inFamily(family)))
			}
		}
		// Far counts and zeros both come of counts that vary more in some rows than in others.
		ofCounts := slices.Contains([]findings.Kind{review.Influence, review.Dispersion, review.Zeros}, m.Kind) && strings.HasSuffix(e.family, "negbinomial")
		if ofCounts || m.Kind == review.Spread && len(m.Variables) == 0 {
			changes = append(changes, e.predictedScale(e.plainTerms())...)
		}
		if m.Kind == review.Zeros {
			changes = append(changes, e.predictedZeros()...)
		}
		return changes
	}, err
}

// plainTerms returns those of the mean without its offsets and groups.
func (e *formulaEditor) plainTerms() string {
	terms, _ := e.text().terms(e.text().tilde())
	return strings.Join(slices.DeleteFunc(terms, func(term string) bool {
		return term == "1" || strings.HasPrefix(term, "offset(") || strings.Contains(term, "|")
	}), " + ")
}

func (e *formulaEditor) predictedScale(terms string) []Change {
	if terms == "" {
		return nil
	}
	scale := cmp.Or(scaleOf[e.family[strings.LastIndex(e.family, "_")+1:]], "sigma")
	return []Change{e.withText("add "+scale+" ~ "+terms, e.text().predicting(scale, terms))}
}

// predictedZeros lets the share of extra zeros depend on the plain terms of the mean.
func (e *formulaEditor) predictedZeros() []Change {
	family, zi := "zero_inflated_"+strings.TrimPrefix(e.family, "zero_inflated_"), e.plainTerms()
	if e.family == "poisson" || zi == "" { // from the Poisson, a constant share comes first
		return nil
	}
	change := e.withText("use the family "+family+", with zi ~ "+zi, e.text().predicting("zi", zi))
	change.Formula.Family = family
	return []Change{change}
}

// termChanges returns the changes to the terms or the priors that a misfit suggests, the simplest first.
func (e *formulaEditor) termChanges(m Misfit) []Change {
	var x, g string
	if len(m.Variables) > 0 {
		x, g = spelt(m.Variables[0]), spelt(m.Variables[len(m.Variables)-1])
	}
	two := len(m.Variables) == 2
	switch {
	case m.Kind == review.Prior:
		return e.defaultPriors(m.Variables[0])
	case m.Kind == review.Dependence && strings.Contains(e.formula.Text, "ar(1"):
		return []Change{e.withText("replace ar(1) by ar(2)", formulaText(strings.Replace(string(e.text()), "ar(1", "ar(2", 1)))}
	case m.Kind == review.Dependence && two:
		return []Change{e.adding("ar(1, time = " + x + ", gr = " + g + ")")}
	case m.Kind == review.Dependence && x != "":
		return []Change{e.adding("ar(1, time = " + x + ")"), e.replacing(x, "s("+x+")")}
	case m.Kind == review.Dependence:
		return []Change{e.adding("ar(1)")}
	case x == "":
		return nil
	case m.Kind == review.Groups && two:
		return []Change{e.replacing("(1 | "+g+")", "(1 + "+x+" | "+g+")")}
	case m.Kind == review.Groups:
		return e.groupChanges(m.Variables[0])
	case m.Kind == review.Shape && two:
		return []Change{e.adding(x + ":" + g)}
	case m.Kind == review.Shape:
		return e.curveChanges(m.Variables[0])
	case m.Kind == review.Spread:
		return e.predictedScale(x)
	}
	return nil
}

func (e *formulaEditor) groupChanges(column string) []Change {
	const fewestPooled = 5
	c, g := e.column(column), spelt(column)
	if len(slices.Compact(slices.Sorted(slices.Values(c.Values)))) < fewestPooled {
		if c.Levels == nil {
			g = "factor(" + g + ")"
		}
		return []Change{e.adding(g)}
	}
	if c.Levels == nil {
		return []Change{e.adding(g), e.adding("(1 | " + g + ")")}
	}
	return []Change{e.adding("(1 | " + g + ")")}
}

func (e *formulaEditor) curveChanges(column string) (changes []Change) {
	c, x := e.column(column), spelt(column)
	terms, _ := e.text().terms(e.text().tilde())
	if !mentions(strings.Join(terms, " "), column) { // only another parameter has it
		return []Change{e.adding(x)}
	}
	least := slices.Min(c.Values)
	switch {
	case c.Levels != nil:
		return nil
	case c.Date || math.IsNaN(least):
	case least > 0:
		changes = append(changes, e.replacing(x, "log("+x+")"))
	case least == 0:
		changes = append(changes, e.replacing(x, "log1p("+x+")"))
	}
	return append(changes, e.adding("I("+x+"^2)"), e.replacing(x, "s("+x+")"))
}

// defaultPriors takes out the user's prior for a parameter, or else all of the user's.
func (e *formulaEditor) defaultPriors(parameter string) []Change {
	changed := e.formula
	changed.Priors = slices.DeleteFunc(slices.Clone(changed.Priors), func(statement string) bool {
		name, _, _ := strings.Cut(statement, "~")
		return strings.Trim(name, " `") == parameter
	})
	switch {
	case len(e.formula.Priors) == 0:
		return nil
	case len(changed.Priors) < len(e.formula.Priors):
		return []Change{{Label: "give " + parameter + " its default prior", Formula: &changed}}
	}
	changed.Priors = nil
	return []Change{{Label: "use the default priors", Formula: &changed}}
}
