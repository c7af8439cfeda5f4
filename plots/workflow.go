package plots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/present"
)

var calibrationKind = Kind{
	Name: "calibration", Title: "Simulation-based calibration", Group: Checks, draw: drawKeptCalibration, applies: hasCalibration,
	Help: "Where the truth ranks among the draws, over many simulated data sets. A right program keeps every line in the band. A hump means a posterior that is too high, a dip one too low, a hump and then a dip one too narrow.",
}

var workflowKinds = []Kind{
	{
		Name: "coverage-curve", Title: "Coverage at every level", Group: Checks, draw: drawCoverageCurves, Options: checkOptions(), applies: hasPredictions,
		Help: "The share of observations inside their interval, against the share that the interval claims. Below the band the intervals are too narrow, and above it too wide.",
	},
	{
		Name: "loo-pit", Title: "LOO-PIT", Group: Checks, draw: drawLooPIT, Options: checkOptions(),
		applies: func(ctx context.Context, fit *fitcore.Fit) bool {
			return hasPredictions(ctx, fit) && hasLogLik(ctx, fit)
		},
		Help: "Where each observation falls in its prediction from all the others; that should be uniform. A hump and then a dip means predictions that are too narrow, the reverse too wide, and one hump or dip a bias.",
	},
	{
		Name: "sensitivity", Title: "Sensitivity to the prior", Group: Checks, draw: drawSensitivity, Options: []Option{variablesOption},
		applies: func(ctx context.Context, fit *fitcore.Fit) bool {
			return fit.CanRerun() && fit.Length() > 1 || fit.Has(workflow.LogPrior)
		},
		Help: "The median and 90% interval as the prior, or the likelihood, is weakened or strengthened. Where the prior's lines are flat, the conclusion does not hang on it.",
	},
	{
		Name: "held-out", Title: "Predictions of held-out rows", Group: Checks, draw: drawHeldOut, Options: []Option{xOption}, applies: hasHeldOut, ShowsData: true,
		Help: "Each row against its prediction by a fit that never saw it. For leave-future-out each is one step ahead, from earlier rows alone.",
	},
	forecastKind,
	reviewKind,
	robustnessKind,
	calibrationKind,
}

func hasCalibration(ctx context.Context, fit *fitcore.Fit) bool {
	calibration, _ := workflow.LastCalibration(ctx, fit)
	return calibration != nil
}

func hasHeldOut(ctx context.Context, fit *fitcore.Fit) bool {
	return slices.Contains(workflow.Scopes(ctx, fit), workflow.HeldOut)
}

// pitFacets calls draw with the PIT values of each group, and a panel for them.
func (v *view) pitFacets(coverage *workflow.Coverage, title string, draw func(*chart.Panel, []float64)) error {
	predictions, err := workflow.PredictionsOf(v.ctx, v.fit, coverage.Pair)
	if err != nil {
		return err
	}
	groups, err := v.groups(predictions)
	byRow := slices.Repeat([]float64{math.NaN()}, len(predictions.Values))
	for i, row := range coverage.Rows {
		byRow[row] = coverage.Intervals[i].PIT
	}
	for _, c := range groups {
		pit := sampleOf(table.Pick(byRow, c.rows))
		if len(pit) > 0 {
			draw(v.panel(chart.Panel{Title: listed(slices.DeleteFunc([]string{c.group, title}, func(s string) bool { return s == "" }), ", ")}), pit)
		}
	}
	if coverage.Unreliable > 0 {
		v.note("Pareto k is too high for %s, whose left-out predictions are unreliable.", present.Count(coverage.Unreliable, "observation"))
	}
	return err
}

// coverages returns those of every scope that the fit has.
func (v *view) coverages() (all []*workflow.Coverage, err error) {
	const usual = 0.95 // any will do for the PIT values, so it is one that is at hand
	workflow.PrepareCoverage(v.ctx, v.fit, v.pair(), usual)
	for _, scope := range workflow.Scopes(v.ctx, v.fit) {
		level := usual
		cv, _ := workflow.LastCrossValidation(v.ctx, v.fit)
		if scope == workflow.HeldOut && cv != nil {
			level = float64(cv.Coverage.Level)
		}
		switch coverage, err := workflow.CoverageIn(v.ctx, v.fit, scope, v.pair(), level); {
		case err == nil:
			all = append(all, coverage)
		case scope == workflow.InSample:
			return nil, err
		default:
			v.note("%s: %v.", scope.Title(), err)
		}
	}
	return all, v.ctx.Err()
}

func drawCoverageCurves(v *view) error {
	coverages, err := v.coverages()
	if err != nil {
		return err
	}
	v.axes("Level of the interval", "Share inside")
	v.header("panel", "level", "coverage", "band_lower", "band_upper")
	v.key(chart.AreaKey, expectedArea, "95% band for all levels at once")
	v.note("In-sample coverage flatters the model, which has seen those observations.")
	v.fig.Square = true
	for _, coverage := range coverages {
		err := v.pitFacets(coverage, coverage.Scope.Title(), func(p *chart.Panel, pit []float64) {
			curve := checks.CoverageCurve(pit)
			x, y := fromZero(curve.At), fromZero(curve.Achieved)
			p.X, p.Y = chart.Axis{Min: 0, Max: 1}, chart.Axis{Min: 0, Max: 1}
			p.Add(chart.Band{X: x, Lower: fromZero(curve.Lower), Upper: fromZero(curve.Upper), Style: expectedArea},
				stroke(0, 0, 1, 1, referenceLine), chart.Line{X: x, Y: y, Style: estimateLine})
			p.Alarm = curve.Short || curve.Over
			switch {
			case curve.Short && curve.Over:
				p.Aside = "wrong shape"
			case curve.Short:
				p.Aside = "too narrow"
			case curve.Over:
				p.Aside = "too wide"
			}
			v.rows([]string{p.Title}, curve.At, curve.Achieved, curve.Lower, curve.Upper)
			v.fact("%s: %s", p.Title, cmp.Or(p.Aside, "inside the band"))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func fromZero(values []float64) []float64 { return append([]float64{0}, values...) }

// uniformity draws how far an ECDF is from the uniform one, in its band.
func (s *sheet) uniformity(p *chart.Panel, curve checks.Curve) {
	x := fromZero(curve.At)
	y, lower, upper := fromUniform(curve.Band, curve.Achieved), fromUniform(curve.Band, curve.Lower), fromUniform(curve.Band, curve.Upper)
	p.X = chart.Axis{Min: 0, Max: 1}
	p.Add(chart.Band{X: x, Lower: lower, Upper: upper, Style: expectedArea}, chart.Line{X: x, Y: y, Style: estimateLine})
	p.Alarm = curve.Short || curve.Over
	if p.Alarm {
		p.Aside = cmp.Or(p.Aside, "outside")
	}
	s.header("panel", "at", "difference", "band_lower", "band_upper")
	s.rows([]string{p.Title}, x, y, lower, upper)
	s.fact("%s: %s", cmp.Or(p.Title, "The line"), cmp.Or(p.Aside, "inside the band"))
}

func drawLooPIT(v *view) error {
	coverage, err := workflow.CoverageIn(v.ctx, v.fit, workflow.LeftOut, v.pair(), 0.95)
	if err != nil {
		return err
	}
	v.axes("Probability of a lower value, with the observation left out", "ECDF minus uniform")
	v.key(chart.AreaKey, expectedArea, "95% band for the whole line")
	return v.pitFacets(coverage, "", func(p *chart.Panel, pit []float64) {
		v.uniformity(p, checks.ECDFCurve(pit, diag.ECDFBand(len(pit), 100, 0.95)))
	})
}

func drawKeptCalibration(v *view) error {
	calibration, err := workflow.LastCalibration(v.ctx, v.fit)
	if err == nil && calibration == nil {
		err = fmt.Errorf("%q has not been calibrated: calibrate it first (`mixwell calibrate`)", v.fit.Name)
	}
	if err == nil {
		v.calibration(calibration)
	}
	return err
}

// DrawCalibration makes the figure of a calibration that no fit keeps.
func DrawCalibration(ctx context.Context, calibration *workflow.Calibration) *Figure {
	s := newSheet(ctx, Kind{Name: calibrationKind.Name, Title: calibrationKind.Title, Help: calibrationKind.Help}, Options{})
	s.calibration(calibration)
	return s.finish()
}

func (s *sheet) calibration(c *workflow.Calibration) {
	s.axes("Rank of the truth among the draws, as a share", "ECDF minus uniform")
	s.key(chart.AreaKey, expectedArea, "99% band for all variables at once")
	s.fig.Subtitle = c.Method()
	if c.Verdict != fitcore.VerdictOK { // the lines alone may look clean
		s.note("%s", strings.ReplaceAll(c.Headline, "`", ""))
	}
	band := checks.RankBand(c.Simulations, len(c.Variables))
	faultyFirst := slices.Clone(c.Variables)
	slices.SortStableFunc(faultyFirst, func(a, b workflow.CalibratedVariable) int { return min(len(b.Fault), 1) - min(len(a.Fault), 1) })
	for _, variable := range pageOf(s, faultyFirst, facetPages.usual, "variable") {
		p := s.panel(chart.Panel{Title: s.Label(variable.Name), Aside: strings.TrimPrefix(variable.Fault, "the posterior is ")})
		s.uniformity(p, checks.RankCurve(variable.Ranks, band))
	}
}

// DrawSimulated makes a histogram of each simulated variable.
func DrawSimulated(ctx context.Context, simulated *workflow.Simulated) *Figure {
	s := newSheet(ctx, Kind{Name: "simulated", Title: "The simulated data"}, Options{})
	s.fig.PanelHeight = 180
	for _, name := range simulated.Observations.Names() {
		p := s.panel(chart.Panel{Title: name, Message: "No value is a finite number."})
		values := sampleOf(simulated.Observations[name].Reals)
		if len(values) > 0 {
			p.Message = ""
			s.histogram(p, values, barArea)
			s.fact("%s", s.describe(name, values))
		}
	}
	return s.finish()
}

func drawSensitivity(v *view) error {
	prior, likelihood, err := workflow.PowerScaled(v.ctx, v.fit, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2)
	if err != nil {
		return err
	}
	v.fig.XLabel = "Power to which it is raised"
	v.header("variable", "factor", "power", "q5", "median", "q95")
	v.note("Powers that reweighting these draws cannot reach (Pareto k above its limit) are left out.")
	var w diag.Workspace
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		p.X = chart.Axis{Log: true, Min: 0.5, Max: 2}
		for _, factor := range []struct {
			name   string
			scaled []checks.Scaled
			tone   chart.Tone
		}{{"Likelihood", likelihood, chart.Primary}, {"Prior", prior, chart.Accent}} {
			var powers, lower, median, upper []float64
			for _, scaled := range factor.scaled {
				sample, _ := checks.NewSample(&w, s.chains...)
				sample = sample.Weighted(scaled.Weights, nil)
				powers, median = append(powers, scaled.Power), append(median, sample.Quantile(0.5))
				lower, upper = append(lower, sample.Quantile(0.05)), append(upper, sample.Quantile(0.95))
			}
			middle, edge := chart.Style{Tone: factor.tone, Width: 2}, chart.Style{Tone: factor.tone, Width: 1, Dashed: true}
			p.Add(chart.Line{X: powers, Y: lower, Style: edge}, chart.Line{X: powers, Y: upper, Style: edge}, chart.Line{X: powers, Y: median, Style: middle})
			v.key(chart.LineKey, middle, factor.name)
			v.rows([]string{s.title, factor.name}, powers, lower, median, upper)
		}
		sensitivity, err := workflow.SensitivityOf(v.ctx, v.fit, s.name)
		if err != nil {
			return err
		}
		one := sensitivity.Variables[0]
		p.Alarm = one.Reading != ""
		if p.Alarm {
			p.Aside = "moves"
		}
		v.fact("%s: %s", s.label, cmp.Or(one.Reading, "the prior has no hold on it"))
		return nil
	})
}

func drawHeldOut(v *view) error {
	cv, err := workflow.LastCrossValidation(v.ctx, v.fit)
	if err != nil {
		return err
	}
	if cv == nil || cv.Coverage == nil {
		return errors.New("no rows have been held out and predicted: cross-validate a model with y_rep first (`mixwell crossvalidate`)")
	}
	coverage := cv.Coverage
	predictions, err := workflow.PredictionsOf(v.ctx, v.fit, coverage.Pair)
	if err != nil {
		return err
	}
	n := len(predictions.Values)
	p, held := v.panel(chart.Panel{}), &check{rows: coverage.Rows, among: n}
	everywhere, err := v.alongRows(p, &check{rows: lists.Indices(n), among: n})
	if err != nil {
		return err
	}
	x := table.Pick(everywhere, held.rows)
	v.Level, v.fig.YLabel = float64(coverage.Level), v.Label(workflow.ObservedName(v.fit, coverage.Observed))
	v.header("group", "row", "x", "observed", "lower", "median", "upper")
	if cv.Future {
		seen := slices.DeleteFunc(lists.Indices(n), func(row int) bool { _, found := slices.BinarySearch(held.rows, row); return found })
		past := chart.Points{X: table.Pick(everywhere, seen), Y: table.Pick(predictions.Values, seen), Style: cloudStyle(chart.Muted, n)}
		rows := lists.Map(order(x), func(i int) workflow.HeldRow { return cv.Rows[i] })
		p.Add(past, chart.Band{
			X: slices.Sorted(slices.Values(x)), Style: innerArea,
			Lower: lists.Map(rows, func(h workflow.HeldRow) float64 { return float64(h.Q25) }),
			Upper: lists.Map(rows, func(h workflow.HeldRow) float64 { return float64(h.Q75) }),
		})
		v.key(chart.DotKey, past.Style, "Seen by every fit")
		v.key(chart.AreaKey, chart.Style{Tone: chart.Primary, Opacity: 0.45}, "50%")
	}
	v.predictiveIntervals(p, held, x, coverage.Intervals)
	v.fig.Subtitle = fmt.Sprintf("%.1f%% of %s lie inside their interval (%s).", 100*coverage.Coverage, present.Count(coverage.N, "held-out row"), cv.Method)
	return nil
}
