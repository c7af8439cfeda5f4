package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/value"
)

const maxCategories = 100

var ordinal = &Family{
	Name: "ordinal", About: "ordered categories", Links: []string{"logit", "probit"}, aliases: []string{"cumulative"},
	values: &support{needs: "categories", valid: isCount, discrete: true, categories: orderedCategories},
	onLink: map[string]distribution{"logit": {"ordered_logistic", "{logit mu}, {cutpoints}"}, "probit": {"ordered_probit", "{probit mu}, {cutpoints}"}},
	mean:   "{average}", working: ordinalWorking, setup: addCutpoints,
}

// categorical has a linear predictor for the log odds of each category against the first.
var categorical = &Family{
	Name: "categorical", About: "categories in no order", Links: []string{"logit"},
	values:       &support{needs: "categories", valid: isCount, discrete: true, categories: namedCategories},
	distribution: distribution{"categorical_logit", "{logits}"},
	mean:         "dot_product({numbers}, softmax({logits}))",
	means: func(r *Response) (names []string) {
		for _, category := range r.Categories[1:] {
			names = append(names, formula.Mean+formula.BareName(category))
		}
		return names
	},
	working: func(p *part, o *Observed) *working {
		own := float64(2 + slices.Index(p.response.means, p))
		return binaryWorking(o.where(func(y float64) bool { return y == 1 || y == own }).y, "logit", func(y float64) float64 { return indicator(y == own) })
	},
	setup: func(_ *Model, r *Response) error {
		logits := []string{"0"}
		for _, p := range r.means {
			logits = append(logits, p.binding().on("logit"))
		}
		r.scope["logits"], r.scope["numbers"] = plain("["+strings.Join(logits, ", ")+"]'"), plain(vectorLiteral(r.CategoryValues()))
		return nil
	},
}

func vectorLiteral(x []float64) string {
	texts := make([]string, len(x))
	for i, v := range x {
		texts[i] = literal(v)
	}
	return "[" + strings.Join(texts, ", ") + "]'"
}

// ordinalWorking splits the categories in the middle.
func ordinalWorking(p *part, o *Observed) *working {
	middle, last := meanOrZero(o.y), float64(len(p.response.Categories))
	w := binaryWorking(o.y, p.link, func(y float64) float64 { return indicator(y > middle) })
	w.separable = last == 2
	for i, y := range o.y {
		w.sides[i] = indicator(y == last) - indicator(y == 1)
	}
	return w
}

// cutpoints take the place of an ordinal response's intercept. Their prior is for the predictors at their means.
type cutpoints struct {
	*Response
	parameters []*Parameter
}

func addCutpoints(m *Model, r *Response) error {
	c, name := &cutpoints{Response: r}, "cutpoints"+r.suffix
	if !r.means[0].linear.centered {
		return errors.New("in an ordinal model the cutpoints are the intercept, so it cannot be removed; take out the 0 or - 1")
	}
	values := r.CategoryValues()
	steps := make([]float64, len(values)-1)
	for k := range steps {
		p := m.declare(Cutpoint, r.named("cutpoint"), "["+r.Categories[k]+"|"+r.Categories[k+1]+"]", element(name, k), Prior{})
		p.shared, p.remark = r.named(string(Cutpoint)), atMeans
		c.parameters, steps[k] = append(c.parameters, p), values[k+1]-values[k]
	}
	m.components = append(m.components, c)
	m.variables[name] = &variable{kind: "vector", ofDraw: func(p *Posterior, s int) value.Value { return vectorOf(p.values(c.parameters, s)) }}
	above := fmt.Sprintf(links[r.Link].inverse, r.scope.expand("{"+r.Link+" mu} - ")+name)
	r.scope["cutpoints"], r.scope["average"] = plain(name), plain(fmt.Sprintf("%s + dot_product(%s, %s)", realLiteral(values[0]), vectorLiteral(steps), above))
	return nil
}

func (c *cutpoints) setDefaults(m *Model, seen []int) {
	mean := c.means[0]
	scale := 2 * max(mean.linear.joint.scale, width) // a cutpoint of a rare category lies far from the middle
	for _, p := range c.parameters {
		if !p.Prior.Given {
			p.Prior = newPrior("student_t", 3, roundTo(mean.working(m.Fitted, seen).typicalOffset(false), scale), scale)
		}
	}
}

func (c *cutpoints) write(w *writer) {
	at, sampled := w.with(c.suffix), "cutpoints#"
	at.add(&w.data, "int<lower=2> C#;  // categories: %s", comment(strings.Join(c.Categories, " < ")))
	if len(c.means[0].linear.coefficients) > 0 {
		sampled += "_centered"
		at.add(&w.transformed, "vector[C# - 1] cutpoints# = cutpoints#_centered + X#_means * b#;")
	}
	at.add(&w.parameters, "ordered[C# - 1] "+sampled+";")
	w.writePrior(at.name(sampled), c.parameters[0].Prior, "")
}

func (c *cutpoints) data(set data.Set, _ *Rows) { set["C"+c.suffix] = data.Int(len(c.Categories)) }

func (c *cutpoints) draw(d *priorDraw) {
	values := d.get(c.parameters)
	slices.Sort(values)
	for k := range values {
		values[k] += c.means[0].linear.shift(d.values)
	}
	d.set(c.parameters, values)
}

func (c *cutpoints) logPrior(values []float64) (float64, error) {
	for _, p := range c.parameters {
		values[p.index] -= c.means[0].linear.shift(values)
	}
	return 0, nil
}

// CategoryValues are the numbers that stand for an ordinal or categorical response's categories
// in predictions: their own if they are numbers, and otherwise 1, 2 and so on.
func (r *Response) CategoryValues() []float64 {
	values := make([]float64, len(r.Categories))
	for c, category := range r.Categories {
		values[c] = float64(c + 1)
		if r.design.Values.Kind == table.Number {
			values[c], _ = table.ParseNumber(category)
		}
	}
	return values
}

// firstCode is the number by which the program knows the first category.
func (r *Response) firstCode() float64 { return indicator(r.HasShares()) }

// HasShares reports whether the response is ordinal or categorical, so that it is predicted by category.
func (r *Response) HasShares() bool { return r.Family.values.categories > twoCategories }

// Nominal reports whether the response is categories in no order, whose mean says nothing.
func (r *Response) Nominal() bool { return r.Family.values.categories == namedCategories }

// readCategories turns a response of categories into their numbers.
func (r *Response) readCategories(m *Model) ([]float64, error) {
	c, name, kind := r.design.Values, r.Name, r.Family.values.categories
	text := c.AsText()
	r.Categories = text.Occurring()
	unused := slices.DeleteFunc(slices.Clone(text.Levels), func(level string) bool {
		return len(r.Categories) > maxCategories || slices.Contains(r.Categories, level)
	})
	if len(unused) > 0 {
		m.note("No fitted row has %s %s, so that was dropped from the categories.", name, table.Quote(unused))
	}
	switch n := len(r.Categories); {
	case kind == twoCategories && n == 2:
		m.note("The model is for the probability that %s is %q, not %q.", name, r.Categories[1], r.Categories[0])
		if !r.design.Ordered {
			m.note("That follows the alphabet. For the probability of %q, write the response as %s.", r.Categories[0], m.inOrder(name, r.Categories[1], r.Categories[0]))
		}
	case kind == twoCategories:
		return nil, fmt.Errorf("the bernoulli family needs %s, but %s has %s; counts out of trials are binomial, written cbind(yes, no), and more categories are ordinal or categorical",
			yesOrNo.needs, name, table.Quote(r.Categories))
	case n < 2 || n > maxCategories:
		return nil, fmt.Errorf("the %s family needs 2 to %d categories, but %s has %d", r.Family.Name, maxCategories, name, n)
	case kind == namedCategories:
		m.note("Each category of %s is compared with %q. For another reference, write the response as relevel(factor(%s), ref = %q).", name, r.Categories[0], m.spelt(name), r.Categories[1])
	case !r.design.Ordered:
		return nil, fmt.Errorf("the order of the categories of %s is not known, and a wrong one would turn the coefficients round. "+
			"Write the response with them in order, from the lowest to the highest:\n  %s", name, m.inOrder(name, r.Categories...))
	case c.Kind == table.Text:
		m.note("The categories of %s run in the order %s.", name, table.Quote(r.Categories))
	case hasGap(c.Numbers, n):
		m.note("The categories of %s are %s. Values between them that never occur were dropped from the categories.", name, table.Quote(r.Categories))
	}
	return text.WithLevels(r.Categories).Positions(r.firstCode()), nil
}

// spelt is a response's name as a formula takes it.
func (m *Model) spelt(name string) string {
	if m.Design.Bound().Column(name) != nil {
		return formula.QuoteName(name)
	}
	return name
}

// inOrder spells a response with its categories in a given order.
func (m *Model) inOrder(name string, categories ...string) string {
	quoted := make([]string, len(categories))
	for i, category := range categories {
		quoted[i] = strconv.Quote(category)
	}
	return fmt.Sprintf("factor(%s, levels = c(%s))", m.spelt(name), strings.Join(quoted, ", "))
}

func isFraction(x float64) bool { return x != math.Floor(x) }

// hasGap reports whether whole numbers with so many distinct values skip some.
func hasGap(y []float64, distinct int) bool {
	return !slices.ContainsFunc(y, isFraction) && slices.Max(y)-slices.Min(y) >= float64(distinct)
}

// column turns a coded response back into a column of a table.
func (r *Response) column(y []float64) *table.Column {
	if r.Categories == nil {
		return &table.Column{Kind: table.Number, Numbers: y}
	}
	column := &table.Column{Kind: table.Text, Levels: r.Categories, Ordered: true, Codes: make([]int32, len(y))}
	for i, code := range y {
		column.Codes[i] = int32(code - r.firstCode())
	}
	return column
}
