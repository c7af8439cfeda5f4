package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/checks"
	"github.com/mixwell/mixwell/internal/stats/diag"
)

// Scope says what a prediction knew of the observation that it is set against.
type Scope string

// The scopes of a predictive check.
const (
	InSample Scope = "sample"
	LeftOut  Scope = "loo"
	// HeldOut is for rows of the last [CrossValidate], or of [HeldOutCoverage].
	HeldOut Scope = "heldout"
)

// Scopes lists those in which the fit's predictions can be checked at once.
func Scopes(ctx context.Context, f *fitcore.Fit) []Scope {
	scopes := []Scope{InSample}
	if f.Has(LogLik) && contents.Of(f).HasSpread() {
		scopes = append(scopes, LeftOut)
	}
	cv, _ := LastCrossValidation(ctx, f)
	if cv != nil && cv.Coverage != nil {
		scopes = append(scopes, HeldOut)
	}
	return scopes
}

// PrepareCoverage is for a caller that will ask for the coverage in every scope.
// The leave-one-out coverage yields that in sample on the way, so it comes first.
func PrepareCoverage(ctx context.Context, f *fitcore.Fit, pair Pair, level float64) {
	if f.Has(LogLik) {
		_, _ = CoverageIn(ctx, f, LeftOut, pair, level) // the caller meets any error again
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
	Scope Scope          `json:"scope"`
	Level fitcore.Number `json:"level"`
	Share
	// Groups is set by [CoverageBy].
	Groups []Share `json:"groups,omitempty"`
	// Unreliable counts the left-out observations whose Pareto k is too high.
	Unreliable int `json:"unreliable,omitempty"`
	// Intervals has one entry for each observation, and Rows their numbers from 0.
	Intervals []Interval `json:"-"`
	Rows      []int      `json:"-"`
}

// Share is the coverage of some observations.
type Share struct {
	Group    string         `json:"group,omitempty"`
	Coverage fitcore.Number `json:"coverage"`
	N        int            `json:"n"`
	// Expected is what the model itself would cover. Intervals include their ends,
	// so for a discrete or censored outcome that is more than the level.
	Expected fitcore.Number `json:"expected"`
	// Lower and Upper bound the coverage of 95% of data sets from the model.
	Lower fitcore.Number `json:"expected_lower"`
	Upper fitcore.Number `json:"expected_upper"`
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
		mass += interval.Mass
		if interval.Inside() {
			inside++
		}
	}
	lower, upper := diag.BinomialRange(len(intervals), min(mass/n, 1), 0.95)
	return Share{group, fitcore.Number(inside / n), len(intervals), fitcore.Number(mass / n), fitcore.Number(float64(lower) / n), fitcore.Number(float64(upper) / n)}
}

// newCoverage leaves out the rows whose observation is missing.
func newCoverage(pair Pair, scope Scope, level float64, intervals []Interval, rows []int) *Coverage {
	known := slices.DeleteFunc(lists.Indices(len(rows)), func(i int) bool { return math.IsNaN(intervals[i].Observed) })
	if len(known) < len(rows) {
		intervals, rows = table.Pick(intervals, known), table.Pick(rows, known)
	}
	return &Coverage{Pair: pair, Scope: scope, Level: fitcore.Number(level), Share: shareOf("", intervals), Intervals: intervals, Rows: rows}
}

// CoverageBy is [CoverageIn] with the coverage of each group that a variable
// of the data makes, unless its name is empty.
func CoverageBy(ctx context.Context, f *fitcore.Fit, scope Scope, pair Pair, level float64, name string) (*Coverage, error) {
	all, err := CoverageIn(ctx, f, scope, pair, level)
	if err != nil || name == "" {
		return all, err
	}
	p, err := PredictionsOf(ctx, f, all.Pair)
	if err != nil {
		return nil, err
	}
	group, err := CovariateOf(ctx, f, name, len(p.Values))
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
	return lists.Map(c.Intervals, func(interval Interval) float64 { return interval.PIT })
}

// CurvePoint is the coverage achieved at one level. Lower and Upper hold that of
// 95% of calibrated models, at all levels at once.
type CurvePoint struct {
	Level    fitcore.Number `json:"level"`
	Coverage fitcore.Number `json:"coverage"`
	Lower    fitcore.Number `json:"expected_lower"`
	Upper    fitcore.Number `json:"expected_upper"`
}

// Curve returns the coverage at the levels 0.01, 0.02 and so on. An observation
// at the very end of an interval, as discrete ones are, is inside it at random,
// so that a right model achieves each level exactly.
func (c *Coverage) Curve() (points []CurvePoint) {
	curve := checks.CoverageCurve(c.PIT())
	for i, level := range curve.At {
		points = append(points, CurvePoint{fitcore.Number(level), fitcore.Number(curve.Achieved[i]), fitcore.Number(curve.Lower[i]), fitcore.Number(curve.Upper[i])})
	}
	return points
}

// CoverageOf is [CoverageIn] in sample.
func CoverageOf(ctx context.Context, f *fitcore.Fit, pair Pair, level float64) (*Coverage, error) {
	return CoverageIn(ctx, f, InSample, pair, level)
}

// CoverageIn finds how many observations lie inside their predictive interval of
// the given level, such as 0.95.
func CoverageIn(ctx context.Context, f *fitcore.Fit, scope Scope, pair Pair, level float64) (*Coverage, error) {
	if err := cmp.Or(checkLevel(level), contents.Of(f).NeedSpread()); err != nil {
		return nil, err
	}
	switch scope {
	case HeldOut:
		return foldCoverage(ctx, f, pair, level)
	case InSample, LeftOut:
	default:
		return nil, fmt.Errorf("there is no scope %.40q: choose %s, %s or %s", scope, InSample, LeftOut, HeldOut)
	}
	return contents.Memo(f, fmt.Sprintf("coverage %s %q %g", scope, pair, level), func() (*Coverage, error) {
		p, err := PredictionsOf(ctx, f, pair)
		if err != nil {
			return nil, err
		}
		found, err := keptIntervals(ctx, f, scope, p, level, func() (*intervals, error) { return findIntervals(ctx, f, scope, p, level) })
		if err != nil {
			return nil, err
		}
		c := newCoverage(p.Pair, scope, level, found.rows, lists.Indices(len(found.rows)))
		c.Unreliable = found.unreliable
		return c, nil
	})
}
