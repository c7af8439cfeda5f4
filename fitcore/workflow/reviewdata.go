package workflow

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/review"
)

// A review reads at most so much of a fit, so that it costs about as much as the fit itself.
// The least misfit that matters is plain in so many rows.
const (
	mostReviewedRows, mostReviewedColumns, mostReviewedParameters = 4000, 40, 100
	fewestReviewedDraws, mostReviewedDraws, mostReviewedValues    = 200, 500, 200_000
)

// gathering collects what a review reads of one response.
type gathering struct {
	review.Data
	// thinned has the draws that are read.
	fit, thinned *fitcore.Fit
	// derived is nil unless the fit's program lacks quantities that can be derived.
	derived *derivation
	// pairs has one for each response.
	pairs []Pair
	// chosen lists the observations that are read.
	chosen []int
	notes  []string
}

// newGathering reads what all responses share.
func newGathering(ctx context.Context, f *fitcore.Fit) (*gathering, error) {
	g := &gathering{fit: f}
	g.thinned = contents.With(f, contents.Of(f).Thinned(g.drawsToRead(ctx)))
	g.pairs, _ = Pairs(ctx, f) // its error is met again
	if f.Formula != nil {
		_, variables := responsesOf(f)
		g.pairs = lists.Map(variables, func(name string) Pair { return Pair{name, name + predictiveSuffixes[0]} })
	}
	return g, g.readPrior(ctx)
}

// gatherResponses returns the data of each response that has predictions or a log-likelihood.
func gatherResponses(ctx context.Context, f *fitcore.Fit) (all []review.Data, notes []string, err error) {
	shared, err := newGathering(ctx, f)
	for i := 0; i < max(len(shared.pairs), 1) && err == nil; i++ {
		g := *shared
		g.notes = notes
		err = g.gather(ctx, i, true)
		if g.Replicates != nil || g.LogLik != nil {
			all = append(all, g.Data)
		}
		notes = g.notes
	}
	return all, notes, err
}

func (g *gathering) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(g.notes, text) {
		g.notes = append(g.notes, text)
	}
}

// gather reads a response, by its position, and its replicates if they are wanted.
func (g *gathering) gather(ctx context.Context, response int, replicates bool) (err error) {
	var pair Pair
	if len(g.pairs) > 0 {
		pair = g.pairs[response]
	}
	observed, predicted, logLik, err := g.quantities(ctx, pair)
	if err != nil {
		g.note("Predictions could not be checked (%v).", err)
	}
	g.Observed, g.Response = observed, ObservedName(g.fit, pair.Observed)
	if predicted.size > 0 && logLik.size != predicted.size {
		logLik = quantity{}
	}
	if logLik.size == 0 {
		g.note("There is no %s for each observation of %s, so none could be left out.", LogLik, cmp.Or(g.Response, "the data"))
	}
	n := max(logLik.size, predicted.size)
	if n == 0 {
		return ctx.Err()
	}
	if err := g.readColumns(ctx, n, response); err != nil {
		return err
	}
	g.chosen = g.chooseRows(n)
	if !replicates {
		predicted = quantity{}
	}
	read, err := g.read(ctx, logLik, predicted)
	if err != nil {
		return err
	}
	g.LogLik, g.Replicates = g.finite(logLik, read[0]), g.finite(predicted, read[1])
	if g.Replicates != nil && g.ignoresCensoring(ctx) {
		g.Replicates = nil
		g.note("The program censors its observations but not their replicates, so the two cannot be compared.")
	}
	return nil
}

// quantity is an array with an element for each observation. Its size is 0 if there is none, and one that is derived has no variables.
type quantity struct {
	name      string
	size      int
	variables []fitcore.Variable
}

// quantities returns an error if there are no predictions, and then still the log-likelihood.
func (g *gathering) quantities(ctx context.Context, pair Pair) (observed []float64, predicted, logLik quantity, err error) {
	if g.derived != nil {
		model := g.derived.model
		observed, logLik = model.Data[pair.Observed].Reals, quantity{LogLik, model.Size(LogLik), nil}
		if observed == nil || model.Size(pair.Predicted) != len(observed) {
			return nil, quantity{}, logLik, fmt.Errorf("%w: simulate y as y_rep in generated quantities", ErrNoPredictions)
		}
		return observed, quantity{pair.Predicted, len(observed), nil}, logLik, nil
	}
	if g.fit.Has(LogLik) {
		variables, _ := g.thinned.Select(LogLik)
		logLik = quantity{LogLik, len(variables), variables}
	}
	p, err := PredictionsOf(ctx, g.thinned, pair)
	if err != nil {
		return nil, quantity{}, logLik, err
	}
	return p.Values, quantity{p.Predicted, len(p.Variables), p.Variables}, logLik, nil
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
	fewest := fewestReviewedDraws
	if g.fit.Formula == nil { // a program's quantities cost more than a formula's
		fewest = review.FewestDraws
	}
	return min(max(mostReviewedValues/rows, fewest), mostReviewedDraws)
}

// read returns, for each quantity, the draws of its chosen elements.
func (g *gathering) read(ctx context.Context, quantities ...quantity) (read [][][]float64, err error) {
	if g.derived != nil {
		return g.derived.run(ctx, g.chosen, quantities)
	}
	read = make([][][]float64, len(quantities))
	for i, q := range quantities {
		if q.size > 0 && err == nil {
			read[i], err = g.pooled(ctx, table.Pick(q.variables, g.chosen))
		}
	}
	return read, err
}

// finite returns the draws of a quantity, or nil if one is not finite.
func (g *gathering) finite(q quantity, columns [][]float64) [][]float64 {
	i := slices.IndexFunc(columns, func(draws []float64) bool { return !vec.AllFinite(draws) })
	if i >= 0 {
		g.note("%s is not finite in every draw of observation %d, so it was not used.", q.name, g.Rows[i])
		return nil
	}
	return columns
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

// readPrior reads the parameters and their log prior. Of a program it also finds what can be derived.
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
	case !g.readProgram(ctx):
		g.pairs = g.pairs[:min(len(g.pairs), 1)] // the others may be forecasts, or the same again
		if g.fit.Has(LogPrior) {
			g.LogPrior, _ = contents.Of(g.thinned).SumOf(ctx, LogPrior)
		}
	}
	if !vec.AllFinite(g.LogPrior) {
		g.LogPrior = nil
	}
	return ctx.Err()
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
func (g *gathering) readColumns(ctx context.Context, n, position int) (err error) {
	g.Rows, err = RowNumbers(ctx, g.fit, n)
	if err != nil || g.Observed == nil {
		return err
	}
	covariates, err := Covariates(ctx, g.fit, n)
	if err != nil {
		return err
	}
	var predictors, groupings []string
	responses := lists.Map(g.pairs, func(p Pair) string { return p.Observed })
	if g.fit.Formula != nil {
		m, err := contents.Of(g.fit).Regression(ctx)
		if err != nil {
			return err
		}
		predictors, groupings = m.Design.PredictorsOf(position), m.GroupColumns()
		responses, g.Endogenous = m.Design.LeftColumns(), m.Design.Uses(position) != nil
		g.Categories = m.Responses[position].HasShares()
		if m.Responses[position].Family.Name == "cox" {
			g.note("That the hazards are proportional was not tested.")
		}
	}
	var unused []review.Column
	for _, c := range covariates {
		column := review.Column{
			Name: c.Name, Values: c.Values, Levels: c.Levels, Date: c.Date,
			Predictor: g.fit.Formula == nil && !slices.Contains(responses, c.Name) || slices.Contains(predictors, c.Name), Grouping: slices.Contains(groupings, c.Name),
		}
		switch {
		case c.Levels != nil && slices.Min(c.Values) < 0: // some labels are missing
		case column.Grouping || column.Predictor:
			g.Columns = append(g.Columns, column)
		case !slices.Contains(responses, c.Name):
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
