package fitcore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Scope says what a prediction knew of the observation that it is set against.
type Scope string

// The scopes of a predictive check.
const (
	InSample Scope = "sample"
	LeftOut  Scope = "loo"
	// HeldOut is for rows of the last [Fit.CrossValidate], or of [Fit.HeldOutCoverage].
	HeldOut Scope = "heldout"
)

// Scopes lists those in which the fit's predictions can be checked at once.
func (f *Fit) Scopes(ctx context.Context) []Scope {
	scopes := []Scope{InSample}
	if f.Has(LogLik) && f.HasSpread() {
		scopes = append(scopes, LeftOut)
	}
	if cv, _ := f.CrossValidation(ctx); cv != nil && cv.Coverage != nil {
		scopes = append(scopes, HeldOut)
	}
	return scopes
}

// PrepareCoverage is for a caller that will ask for the coverage in every scope.
// The leave-one-out coverage yields that in sample on the way, so it comes first.
func (f *Fit) PrepareCoverage(ctx context.Context, pair Pair, level float64) {
	if f.Has(LogLik) {
		_, _ = f.CoverageIn(ctx, LeftOut, pair, level) // the caller meets any error again
	}
}

// Title names the scope.
func (s Scope) Title() string {
	return map[Scope]string{InSample: "In sample", LeftOut: "Leave-one-out", HeldOut: "Held out"}[s]
}

// Label describes the scope, to stand beside any figure that it gave.
func (s Scope) Label() string {
	switch s {
	case LeftOut:
		return "each left out in turn, by importance sampling"
	case HeldOut:
		return "held out of the fit"
	}
	return "in sample, which flatters the model"
}

// Interval is an observation (Observed) with its prediction (Lower, Median and
// Upper), the predictive Mass between those ends, and its PIT value.
type Interval = checks.Interval

// Coverage is the share of observations inside their central predictive interval.
type Coverage struct {
	Pair
	Scope Scope  `json:"scope"`
	Level Number `json:"level"`
	Share
	// Groups is set by [Fit.CoverageBy].
	Groups []Share `json:"groups,omitempty"`
	// Unreliable counts the left-out observations whose Pareto k is too high.
	Unreliable int `json:"unreliable,omitempty"`
	// Intervals has one entry for each observation, and Rows their numbers from 0.
	Intervals []Interval `json:"-"`
	Rows      []int      `json:"-"`
}

// Share is the coverage of some observations.
type Share struct {
	Group    string `json:"group,omitempty"`
	Coverage Number `json:"coverage"`
	N        int    `json:"n"`
	// Expected is what the model itself would cover. Intervals include their ends,
	// so for a discrete or censored outcome that is more than the level.
	Expected Number `json:"expected"`
	// Lower and Upper bound the coverage of 95% of data sets from the model.
	Lower Number `json:"expected_lower"`
	Upper Number `json:"expected_upper"`
}

// Reading says in a few words how the coverage stands to what is expected.
func (s Share) Reading() string {
	switch {
	case s.Coverage < s.Lower:
		return "too low: the intervals are too narrow, or misplaced"
	case s.Coverage > s.Upper:
		return "too high: the intervals are too wide"
	}
	return "as expected"
}

func shareOf(group string, intervals []Interval) Share {
	n, inside, mass := float64(len(intervals)), 0.0, 0.0
	for _, interval := range intervals {
		if mass += interval.Mass; interval.Inside() {
			inside++
		}
	}
	lower, upper := diag.BinomialRange(len(intervals), min(mass/n, 1), 0.95)
	return Share{group, Number(inside / n), len(intervals), Number(mass / n), Number(float64(lower) / n), Number(float64(upper) / n)}
}

func newCoverage(pair Pair, scope Scope, level float64, intervals []Interval, rows []int) *Coverage {
	return &Coverage{Pair: pair, Scope: scope, Level: Number(level), Share: shareOf("", intervals), Intervals: intervals, Rows: rows}
}

// CoverageBy is [Fit.CoverageIn] with the coverage of each group that a variable
// of the data makes, unless its name is empty.
func (f *Fit) CoverageBy(ctx context.Context, scope Scope, pair Pair, level float64, name string) (*Coverage, error) {
	all, err := f.CoverageIn(ctx, scope, pair, level)
	if err != nil || name == "" {
		return all, err
	}
	p, err := f.Predictions(ctx, all.Pair)
	if err != nil {
		return nil, err
	}
	group, err := f.Covariate(ctx, name, len(p.Values))
	if err != nil {
		return nil, err
	}
	c := *all
	members := map[float64][]Interval{}
	for i, row := range c.Rows {
		members[group.Values[row]] = append(members[group.Values[row]], c.Intervals[i])
	}
	for _, value := range slices.Sorted(maps.Keys(members)) {
		c.Groups = append(c.Groups, shareOf(group.Label(value), members[value]))
	}
	return &c, nil
}

// PIT returns each observation's probability integral transform.
func (c *Coverage) PIT() []float64 {
	pit := make([]float64, len(c.Intervals))
	for i, interval := range c.Intervals {
		pit[i] = interval.PIT
	}
	return pit
}

// CurvePoint is the coverage achieved at one level. Lower and Upper hold that of
// 95% of calibrated models, at all levels at once.
type CurvePoint struct {
	Level    Number `json:"level"`
	Coverage Number `json:"coverage"`
	Lower    Number `json:"expected_lower"`
	Upper    Number `json:"expected_upper"`
}

// Curve returns the coverage at the levels 0.01, 0.02 and so on. An observation
// at the very end of an interval, as discrete ones are, is inside it at random,
// so that a right model achieves each level exactly.
func (c *Coverage) Curve() (points []CurvePoint) {
	curve := checks.CoverageCurve(c.PIT())
	for i, level := range curve.At {
		points = append(points, CurvePoint{Number(level), Number(curve.Achieved[i]), Number(curve.Lower[i]), Number(curve.Upper[i])})
	}
	return points
}

// Coverage is [Fit.CoverageIn] in sample.
func (f *Fit) Coverage(ctx context.Context, pair Pair, level float64) (*Coverage, error) {
	return f.CoverageIn(ctx, InSample, pair, level)
}

// CoverageIn finds how many observations lie inside their predictive interval of
// the given level, such as 0.95.
func (f *Fit) CoverageIn(ctx context.Context, scope Scope, pair Pair, level float64) (*Coverage, error) {
	if err := cmp.Or(checkLevel(level), f.NeedSpread()); err != nil {
		return nil, err
	}
	switch scope {
	case HeldOut:
		return f.foldCoverage(ctx, pair, level)
	case InSample, LeftOut:
	default:
		return nil, fmt.Errorf("there is no scope %.40q: choose %s, %s or %s", scope, InSample, LeftOut, HeldOut)
	}
	return Memo(f, fmt.Sprintf("coverage %s %q %g", scope, pair, level), func() (*Coverage, error) {
		p, err := f.Predictions(ctx, pair)
		if err != nil {
			return nil, err
		}
		found, err := f.keptIntervals(ctx, scope, p, level, func() (*intervals, error) { return f.findIntervals(ctx, scope, p, level) })
		if err != nil {
			return nil, err
		}
		c := newCoverage(p.Pair, scope, level, found.rows, checks.Rows(len(found.rows)))
		c.Unreliable = found.unreliable
		return c, nil
	})
}
