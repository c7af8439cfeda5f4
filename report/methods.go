package report

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/present"
)

// model is what a report says about a fit's model and data. It holds none of the data's values.
type model struct {
	facts   [][2]string
	priors  []string
	program string
	data    present.Table
	// sentences say the same for the Methods paragraph.
	sentences []string
}

func describeModel(ctx context.Context, fit *fitcore.Fit) (m model, err error) {
	m.program, err = fit.Program(ctx)
	if err != nil {
		return m, err
	}
	if fit.Formula != nil {
		return m, m.describeFormula(ctx, fit)
	}
	set, err := contents.Of(fit).Data(ctx)
	if err != nil {
		return m, err
	}
	m.facts, m.priors = [][2]string{{"Source", fit.Title}}, workflow.PriorStatements(ctx, fit)
	if m.program != "" {
		m.sentences = []string{"The model was the Stan program above."}
	}
	m.sayPriors()
	if len(set) > 0 {
		m.data = present.Labelled("The shape of the data", "Variable", "Holds")
		for _, name := range set.Names() {
			m.data.Add(present.Texts(name, shape(set[name]))...)
		}
	}
	return m, nil
}

func (m *model) describeFormula(ctx context.Context, fit *fitcore.Fit) error {
	outline, err := workflow.OutlineOf(ctx, fit)
	if err != nil {
		return err
	}
	regression, err := contents.Of(fit).Regression(ctx)
	if err != nil {
		return err
	}
	families := strings.Join(regression.Families(), "; ")
	m.facts = [][2]string{
		{"Formula", fit.Formula.Text},
		{"Family", strings.TrimPrefix(families, "the ")},
		{"Data", fmt.Sprintf("%d rows of %s, using %s", outline.Rows, fit.DataName, strings.Join(append([]string{outline.Response}, outline.Predictors...), ", "))},
	}
	m.say("The model was %s, with %s.", fit.Formula.Text, families)
	if outline.Family == "cox" {
		m.say("Hazards were taken to be proportional, and the baseline hazard to be an M-spline with the weights sbhaz.")
	}
	shared := false
	for _, prior := range outline.Priors {
		statement := prior.Name + " ~ " + prior.Prior
		if strings.HasPrefix(prior.Remark, "jointly") {
			shared = true
		} else if prior.Remark != "" {
			statement += " (" + prior.Remark + ")"
		}
		m.priors = append(m.priors, statement)
	}
	m.sayPriors()
	if shared {
		m.say("That of a linear predictor is Zellner's g-prior on its coefficients, but for any that have their own: its scale is the prior " +
			"standard deviation of the predictor's average, and of the effect of one standard deviation of each uncorrelated combination of the columns.")
	}
	if err := m.describeRows(ctx, fit, outline, regression.Design.Dropped); err != nil {
		return err
	}
	choices := fit.Formula.ColumnChoices
	if choices.Sheet != "" {
		m.say("They came from the sheet %s.", choices.Sheet)
	}
	for _, column := range slices.Sorted(maps.Keys(choices.Types)) {
		m.say("The column %s was read as %s.", column, choices.Types[column])
	}
	for _, column := range slices.Sorted(maps.Keys(choices.Levels)) {
		m.say("The levels of %s were, in order, %s.", column, strings.Join(choices.Levels[column], ", "))
	}
	if fit.Formula.Subset != "" {
		m.say("Only rows with %s were considered.", fit.Formula.Subset)
	}
	if len(fit.Formula.Complete) > 0 {
		m.say("Rows also had to have a value of %s.", strings.Join(fit.Formula.Complete, ", "))
	}
	return nil
}

// describeRows accounts for the rows of the table, and says how its levels were compared.
func (m *model) describeRows(ctx context.Context, fit *fitcore.Fit, outline *workflow.Outline, drops []formula.Drop) error {
	estimator, err := contents.Of(fit).Estimator(ctx, "")
	if err != nil {
		return err
	}
	dropped := map[string]int{}
	for _, drop := range drops {
		dropped[drop.Column]++
	}
	reasons := lists.Map(slices.Sorted(maps.Keys(dropped)), func(column string) string { return present.Thousands(dropped[column]) + " for lack of " + column })
	if outline.Dropped == 0 {
		m.say("All %s of %s were used.", present.Count(outline.Rows, "row"), fit.DataName)
	} else {
		m.say("Of the %s of %s, %s were used and %s dropped: %s.", present.Count(outline.Rows+outline.Dropped, "row"), fit.DataName,
			present.Thousands(outline.Rows), present.Thousands(outline.Dropped), english.WordSeries(reasons, "and"))
	}
	if estimator.Followed != nil {
		m.say("They had %s, and %s censored.", present.Count(estimator.Events(), "event"), english.Plural(len(estimator.Followed)-estimator.Events(), "time was", "times were"))
	}
	for _, level := range estimator.References() {
		m.say("The reference level of %s was %s.", level.Column(), level)
	}
	return nil
}

func (m *model) say(format string, args ...any) {
	m.sentences = append(m.sentences, fmt.Sprintf(format, args...))
}

func (m *model) sayPriors() {
	statements := lists.Map(m.priors, func(prior string) string { return strings.TrimSuffix(prior, ";") })
	if len(statements) > 0 {
		m.say("The priors were %s.", strings.Join(statements, "; "))
	}
}

// shape describes a value without giving it away, but for an integer, which is mostly a size.
func shape(value data.Value) string {
	what := "real"
	switch {
	case len(value.Items) > 0:
		what = "tuple"
	case value.Integer && len(value.Dims) == 0:
		return fmt.Sprintf("the integer %.0f", value.Reals[0])
	case value.Integer:
		what = "integer"
	}
	if len(value.Dims) == 0 {
		return "one " + what
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(value.Dims), "[]"), " ", " × ") + " " + what + "s"
}

var approximations = map[fitcore.Algorithm]string{
	fitcore.Optimize:   "The estimates are the posterior mode, found by optimisation, and carry no uncertainty.",
	fitcore.Laplace:    "The posterior was approximated by a normal distribution at its mode (Laplace's method).",
	fitcore.Pathfinder: "The posterior was approximated by Pathfinder variational inference.",
	fitcore.ADVI:       "The posterior was approximated by automatic differentiation variational inference.",
}

// methods returns a paragraph for a paper, from which a reader can repeat the analysis: the
// model and its rows, how the draws were made and judged, and what was estimated from them.
func methods(fit *fitcore.Fit, m *model, diagnosis *fitcore.Diagnosis) string {
	var b strings.Builder
	for _, sentence := range m.sentences {
		b.WriteString(sentence + " ")
	}
	s, draws := fit.Settings, fit.Chains()*fit.Length()
	imported := fit.Origin == fitcore.FromImport
	switch {
	case imported:
		fmt.Fprintf(&b, "The %d draws, in %d chains, were made elsewhere (%s) and analysed with mixwell %s.", draws, fit.Chains(), fit.Title, fit.Version)
	case s.Algorithm.Approximate():
		fmt.Fprintf(&b, "The model was fitted with mixwell %s. %s", fit.Version, approximations[s.Algorithm])
	default:
		sampler := "adaptive Hamiltonian Monte Carlo"
		if s.Plain {
			sampler = "the No-U-Turn sampler"
		}
		fmt.Fprintf(&b, "The model was fitted with mixwell %s by %s: %d chains of %d warm-up and %d sampling iterations", fit.Version, sampler, s.Chains, s.Warmup, s.Draws)
		if s.Thin > 1 {
			fmt.Fprintf(&b, ", thinned by %d", s.Thin)
		}
		fmt.Fprintf(&b, " (%d draws in all), with a target acceptance of %g and a maximum tree depth of %d.", draws, s.AdaptDelta, s.MaxDepth)
	}
	if !s.Algorithm.Approximate() {
		b.WriteString(" Convergence was judged by rank-normalised split R-hat and by bulk and tail effective sample sizes (Vehtari and others, 2021)." + measured(diagnosis))
	}
	for _, q := range workflow.Questions(fit) {
		b.WriteString(" " + present.Definition(q))
	}
	if slices.ContainsFunc(workflow.Questions(fit), func(q workflow.Question) bool { return q.Estimate != nil }) && contents.Of(fit).HasSpread() {
		b.WriteString(" Each estimate was computed in every draw, and is given as its posterior median with a central interval.")
	}
	if fit.DataHash != "" {
		fmt.Fprintf(&b, " The data file, %s, has the SHA-256 hash %s.", fit.DataName, fit.DataHash)
	}
	if !imported {
		fmt.Fprintf(&b, " The same model, data, settings and version give the same draws from the seed %d, with the %s kernels.", s.Seed, fit.Kernels)
	} else if s.Seed != 0 {
		fmt.Fprintf(&b, " The files state the seed %d.", s.Seed)
	}
	return b.String()
}

// measured states the worst diagnostics, as far as they are defined.
func measured(diagnosis *fitcore.Diagnosis) string {
	m, text := diagnosis.Measures, ""
	if !math.IsNaN(float64(m.Rhat + m.ESSBulk + m.ESSTail)) {
		text = fmt.Sprintf(" The largest R-hat was %.3f, and the smallest effective sample sizes were %.0f in the bulk and %.0f in the tails.", m.Rhat, math.Floor(float64(m.ESSBulk)), math.Floor(float64(m.ESSTail)))
	}
	if m.Divergences == 0 {
		text += " No transition diverged."
	} else if m.Divergences > 0 {
		text += fmt.Sprintf(" Of the transitions, %.0f diverged.", m.Divergences)
	}
	return text
}
