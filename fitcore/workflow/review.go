package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/review"
)

type (
	// Review says whether a model suits its data: a Verdict with its Headline and Detail,
	// the Findings behind it, the kinds of misfit that were Checked, and Notes.
	Review = review.Report
	// Misfit is one finding of a review: its Kind, Severity, Title, Variables, Message and
	// Remedy, the Rows that decide the result if any do, and the Evidence to plot.
	Misfit = review.Finding
)

// A review reads at most so much of a fit, so that it costs about as much as the fit itself.
// The least misfit that matters is plain in so many rows.
const (
	mostReviewedRows, mostReviewedColumns, mostReviewedParameters = 4000, 40, 100
	fewestReviewedDraws, mostReviewedDraws, mostReviewedValues    = 200, 500, 200_000
)

const reviewEntry = "review"

// ErrNoReview is matched by the error of reviewing a fit that has nothing to set against its data.
var ErrNoReview = errors.New("the model cannot be reviewed")

// ReviewOf looks for ways in which a model misses its data, and puts the likeliest cause first.
// It fits nothing; [Remedies] does. A program's replicates and log-likelihood are derived
// from its model block if it lacks them.
func ReviewOf(ctx context.Context, f *fitcore.Fit) (*Review, error) {
	f = f.Whole()
	if err := contents.Of(f).NeedSpread(); err != nil {
		return nil, err
	}
	total := f.Chains() * f.Length()
	if total < review.FewestDraws {
		return nil, fmt.Errorf("%w: that takes %d draws, and %q has %d", ErrNoReview, review.FewestDraws, f.Name, total)
	}
	return contents.Cached(ctx, f, reviewEntry, func() (*Review, error) {
		g := gathering{fit: f}
		if err := g.gather(ctx); err != nil {
			return nil, err
		}
		if g.Replicates == nil && g.LogLik == nil {
			return nil, fmt.Errorf("%w without predictions or a log-likelihood. %s", ErrNoReview, strings.Join(g.notes, " "))
		}
		report, err := review.Examine(ctx, g.Data)
		if err != nil {
			return nil, err
		}
		diagnosis, err := f.Diagnose(ctx)
		if err != nil {
			return nil, err
		}
		if diagnosis.Verdict == fitcore.VerdictFailed {
			report.Notes = append(report.Notes, "The draws failed their own diagnostics, so this review may be wrong too. Mend that first.")
		}
		report.Notes = append(report.Notes, g.notes...)
		return &report, nil
	})
}

// KnownReview returns the review of a stored fit if it has been made, for a caller that cannot wait for one.
func KnownReview(ctx context.Context, f *fitcore.Fit) (made Review, known bool) {
	err := json.Unmarshal(contents.Of(f).Whole().LoadCache(ctx, reviewEntry), &made)
	return made, err == nil
}

// gathering collects what a review reads.
type gathering struct {
	review.Data
	fit *fitcore.Fit
	// thinned has the draws that are read, with any quantities that were derived for them.
	thinned *fitcore.Fit
	// onlyLogLik leaves out the replicates.
	onlyLogLik bool
	// chosen lists the observations that are read.
	chosen []int
	notes  []string
}

func (g *gathering) note(format string, args ...any) {
	g.notes = append(g.notes, fmt.Sprintf(format, args...))
}

func (g *gathering) gather(ctx context.Context) error {
	g.thinned = contents.With(g.fit, contents.Of(g.fit).Thinned(g.drawsToRead(ctx)))
	if err := g.readPrior(ctx); err != nil {
		return err
	}
	var logLik, replicates []fitcore.Variable
	if g.thinned.Has(LogLik) {
		logLik, _ = g.thinned.Select(LogLik)
	}
	predictions, err := PredictionsOf(ctx, g.thinned, Pair{})
	if err != nil {
		g.note("Predictions could not be checked (%v).", err)
	} else {
		replicates, g.Observed, g.Response = predictions.Variables, predictions.Values, ObservedName(g.fit, predictions.Observed)
	}
	if replicates != nil && len(logLik) != len(replicates) {
		logLik = nil
	}
	if logLik == nil {
		g.note("There is no %s for each observation, so none could be left out.", LogLik)
	}
	n := max(len(logLik), len(replicates))
	if n == 0 {
		return ctx.Err()
	}
	if err := g.readColumns(ctx, n); err != nil {
		return err
	}
	g.chosen = g.chooseRows(n)
	if g.LogLik, err = g.read(ctx, logLik); err != nil || g.onlyLogLik {
		return err
	}
	g.Replicates, err = g.read(ctx, replicates)
	if g.Replicates != nil && g.ignoresCensoring(ctx) {
		g.Replicates = nil
		g.note("The program censors its observations but not their replicates, so the two cannot be compared.")
	}
	return err
}

// drawsToRead is lower for many rows, whose errors average out.
func (g *gathering) drawsToRead(ctx context.Context) int {
	rows := 1
	if g.fit.Formula == nil {
		set, _ := contents.Of(g.fit).Data(ctx) // its error is met again
		for _, value := range set {
			rows = max(rows, slices.Max(append(slices.Clip(value.Dims), 1)))
		}
	}
	for _, array := range contents.Of(g.fit).OnDemand {
		rows = max(rows, array.Length)
	}
	if g.fit.Formula == nil && rows > mostReviewedRows { // a program generates all its rows, not just those that are read
		return review.FewestDraws
	}
	return min(max(mostReviewedValues/rows, fewestReviewedDraws), mostReviewedDraws)
}

// read returns the draws of the chosen among the variables, or nil if one is not finite.
func (g *gathering) read(ctx context.Context, variables []fitcore.Variable) ([][]float64, error) {
	if variables == nil {
		return nil, nil
	}
	variables = table.Pick(variables, g.chosen)
	columns, err := g.pooled(ctx, variables)
	i := slices.IndexFunc(columns, func(draws []float64) bool { return !vec.AllFinite(draws) })
	if i >= 0 && err == nil {
		g.note("%s is not finite in every draw, so %s was not used.", variables[i].Name, variables[i].Base)
		return nil, nil
	}
	return columns, err
}

func (g *gathering) pooled(ctx context.Context, variables []fitcore.Variable) ([][]float64, error) {
	const batch = 32 // each is read in full before it is thinned
	columns := make([][]float64, 0, len(variables))
	for some := range slices.Chunk(variables, batch) {
		read, err := g.thinned.DrawsOf(ctx, some)
		if err != nil {
			return nil, err
		}
		for _, chains := range read {
			columns = append(columns, slices.Concat(chains...))
		}
	}
	return columns, nil
}

// readPrior reads the parameters and their log prior. Of a program it also derives what that lacks.
func (g *gathering) readPrior(ctx context.Context) error {
	parameters := slices.DeleteFunc(slices.Clone(g.fit.Parameters()), func(v fitcore.Variable) bool {
		return v.Block != fitcore.Parameter || slices.Contains([]string{LogLik, LogPrior}, v.Base) ||
			g.fit.Origin == fitcore.FromImport && slices.ContainsFunc(predictiveSuffixes, func(suffix string) bool { return strings.HasSuffix(v.Base, suffix) })
	})
	// Scalars are declared after long arrays as often as before them.
	slices.SortStableFunc(parameters, func(a, b fitcore.Variable) int {
		return cmp.Compare(min(len(a.Name)-len(a.Base), 1), min(len(b.Name)-len(b.Base), 1))
	})
	parameters = parameters[:min(len(parameters), mostReviewedParameters)]
	columns, err := g.pooled(ctx, parameters)
	if err != nil {
		return err
	}
	for i, v := range parameters {
		if vec.AllFinite(columns[i]) {
			g.Parameters = append(g.Parameters, review.Parameter{Name: v.Name, Draws: columns[i], Bounded: v.Lower > math.Inf(-1) || v.Upper < math.Inf(1)})
		}
	}
	switch {
	case g.fit.Formula != nil:
		posterior, err := contents.Of(g.thinned).Posterior(ctx)
		if err != nil {
			return err
		}
		g.LogPrior, _ = posterior.LogPrior()
	case !g.runProgram(ctx) && g.fit.Has(LogPrior):
		g.LogPrior, _ = contents.Of(g.thinned).SumOf(ctx, LogPrior)
	}
	if !vec.AllFinite(g.LogPrior) {
		g.LogPrior = nil
	}
	return ctx.Err()
}

// runProgram evaluates a program's prior at the draws, and with it the replicates and the
// log-likelihood if they can be derived. It reports false if there is no program that runs.
func (g *gathering) runProgram(ctx context.Context) bool {
	r, err := ModelOf(ctx, g.fit)
	if err != nil {
		return false
	}
	written := string(r.Program.Content)
	_ = AddCheckQuantities(&r) // what is still lacking gets its note
	s, err := newProgramSubject(ctx, r)
	if err != nil || s.target.Dim == 0 {
		return false
	}
	prior, err := checks.LogFactor(ctx, s.model, s.model.Program.Flow.IsTopPrior)
	if err != nil {
		prior = func([]float64) (float64, error) { return 0, nil }
	}
	var logPrior []float64
	each := func(_ int, visit func([]float64) error) error {
		return s.eachPoint(ctx, g.thinned, func(x []float64) error {
			value, err := prior(x)
			logPrior = append(logPrior, value)
			return cmp.Or(err, visit(x))
		})
	}
	derived := g.thinned
	if string(r.Program.Content) == written {
		err = each(0, func([]float64) error { return nil })
	} else {
		derived, err = s.fitAt(ctx, 1, each)
	}
	if err == nil {
		g.thinned, g.LogPrior = derived, logPrior
	}
	return err == nil
}

// ignoresCensoring reports whether a program censors, while no replicate ever equals its observation.
func (g *gathering) ignoresCensoring(ctx context.Context) bool {
	model := contents.Of(g.fit).Analysis(ctx)
	if model == nil || !model.Censors() {
		return false
	}
	for i, y := range g.Observed {
		if slices.Contains(g.Replicates[i], y) {
			return false
		}
	}
	return true
}

// readColumns takes the model's own columns first. A program may use any of its data.
func (g *gathering) readColumns(ctx context.Context, n int) (err error) {
	if g.Rows, err = RowNumbers(ctx, g.fit, n); err != nil || g.Observed == nil {
		return err
	}
	covariates, err := Covariates(ctx, g.fit, n)
	if err != nil {
		return err
	}
	var predictors, groupings []string
	response := g.Response
	if g.fit.Formula != nil {
		m, err := contents.Of(g.fit).Regression(ctx)
		if err != nil {
			return err
		}
		predictors = m.Design.Predictors
		groupings = m.GroupColumns()
		if len(m.Design.Responses) > 1 {
			g.note("Of the responses, only %s was set against its predictions.", g.Response)
		}
		response, _, _ = strings.Cut(g.fit.Formula.Text, "~")
	}
	var unused []review.Column
	for _, c := range covariates {
		column := review.Column{
			Name: c.Name, Values: c.Values, Levels: c.Levels, Date: c.Date,
			Predictor: g.fit.Formula == nil || slices.Contains(predictors, c.Name), Grouping: slices.Contains(groupings, c.Name),
		}
		switch {
		case c.Levels != nil && slices.Min(c.Values) < 0: // some labels are missing
		case column.Grouping || column.Predictor && c.Name != response:
			g.Columns = append(g.Columns, column)
		case !mentions(response, c.Name):
			unused = append(unused, column)
		}
	}
	g.Columns = append(g.Columns, unused...)
	if len(g.Columns) > mostReviewedColumns {
		g.note("Of the %d columns, %d were examined, the model's own first.", len(g.Columns), mostReviewedColumns)
		g.Columns = g.Columns[:mostReviewedColumns]
	}
	return nil
}

// mentions reports whether part of a formula has a column's name as a word of its own.
func mentions(text, column string) bool {
	return strings.Contains(text, column) &&
		regexp.MustCompile(`(^|[^\pL\pN_.])`+regexp.QuoteMeta(strings.ToValidUTF8(column, ""))+`($|[^\pL\pN_.])`).MatchString(text)
}

// chooseRows keeps, of a long table, runs of neighbours from all over it, and the rows
// with each column's extremes, which are the ones that can decide a result.
func (g *gathering) chooseRows(n int) []int {
	const runs, length = 20, mostReviewedRows / 20
	rows := slices.DeleteFunc(lists.Indices(n), func(row int) bool { return g.Observed != nil && math.IsNaN(g.Observed[row]) })
	n = len(rows)
	if n <= mostReviewedRows {
		return g.keep(rows)
	}
	var chosen []int
	for run := range runs {
		chosen = append(chosen, rows[run*(n-length)/(runs-1):][:length]...)
	}
	for _, c := range append([]review.Column{{Values: g.Observed, Predictor: true}}, g.Columns...) {
		if c.Predictor && c.Values != nil {
			values := table.Pick(c.Values, rows)
			chosen = append(chosen, rows[floats.MinIdx(values)], rows[floats.MaxIdx(values)])
		}
	}
	slices.Sort(chosen)
	chosen = slices.Compact(chosen)
	g.note("Of the %d observations, %d were examined: %d runs of neighbours, and the most extreme.", n, len(chosen), runs)
	return g.keep(chosen)
}

func (g *gathering) keep(chosen []int) []int {
	g.Rows = table.Pick(g.Rows, chosen)
	if g.Observed != nil {
		g.Observed = table.Pick(g.Observed, chosen)
	}
	for i, c := range g.Columns {
		g.Columns[i].Values = table.Pick(c.Values, chosen)
	}
	return chosen
}
