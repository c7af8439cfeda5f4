package findings

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

const (
	mostInSums = 120  // parameters among which sums are sought
	longestSum = 6    // terms
	sumDraws   = 1000 // per chain are plenty to see so strong a correlation
	// A sum is what the data pin down if its sd is under this share of each term's.
	tightSum = 0.1
	// Below this share, well mixed terms are tied by a constraint, up to rounding.
	exactSum = 1e-5
)

// ridge is the covariance of some parameters, with a sum of them being built.
type ridge struct {
	candidates []measured
	covariance [][]float64
}

// checkSums looks for parameters that are far less certain than their sum or difference.
// It needs only the draws, and so serves where there is no survey of the likelihood.
func (x *examination) checkSums() {
	r := x.newRidge()
	var involved []string
	var account, what string
	for start, v := range r.candidates {
		if slices.Contains(involved, v.Name) {
			continue
		}
		kind, sign := "sum", " + "
		terms, sd := r.tightSumFrom(start)
		if terms == nil || x.isConstraint(terms, sd) || x.isHarmless(terms) {
			kind, sign = "difference", " - "
			terms, sd = x.tightDifferenceFrom(r, start)
			if terms == nil {
				continue
			}
		}
		if account == "" {
			what = kind
			spread := fmt.Sprintf(" (sd %.2g)", sd)
			if sd < exactSum*v.SD {
				spread = "" // lost in the rounding of the covariances
			}
			account = fmt.Sprintf("The data determine %s%s but not its parts (%s has sd %.2g).", strings.Join(names(terms), sign), spread, v.Name, v.SD)
		}
		for _, name := range names(terms) {
			if !slices.Contains(involved, name) {
				involved = append(involved, name)
			}
		}
	}
	if involved == nil {
		x.checkTiedRunaways(r)
		return
	}
	x.addUnidentified(Finding{
		Title: "Only a " + what + " is identified", Variables: involved, Message: account,
		Remedy: "Drop one of the terms, fix it at zero, or make a group of effects sum to zero (sum_to_zero_vector). Or report only the " + what + ".",
	})
}

// checkTiedRunaways looks for any fixed linear combination of parameters that have run
// away. They end too far out for a survey of the likelihood to tell anything from rounding.
func (x *examination) checkTiedRunaways(r ridge) {
	const most, involved = 12, 0.01
	var runaways []int
	for i, v := range r.candidates {
		if len(runaways) < most && x.runaway(v) {
			runaways = append(runaways, i)
		}
	}
	if len(runaways) < 2 {
		return
	}
	correlation := mat.NewSymDense(len(runaways), nil)
	for i, a := range runaways {
		for j, b := range runaways {
			correlation.SetSym(i, j, r.covariance[a][b]/math.Sqrt(r.covariance[a][a])/math.Sqrt(r.covariance[b][b]))
		}
	}
	var eigen mat.EigenSym
	if !vec.AllFinite(correlation.RawSymmetric().Data) || !eigen.Factorize(correlation, true) {
		return
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	fixed := floats.Count(func(variance float64) bool { return variance < exactSum*exactSum }, eigen.Values(nil)) // they ascend
	var tied []string
	for i, at := range runaways {
		if floats.Norm(vectors.RawRowView(i)[:fixed], 2) > involved {
			tied = append(tied, r.candidates[at].Name)
		}
	}
	if len(tied) > 1 {
		x.addUnidentified(flatFinding(tied))
	}
}

// newRidge takes the parameters that mix badly first, then the first elements
// of each array. Centring each chain on its own mean keeps modes out of it.
func (x *examination) newRidge() ridge {
	position, seen, reported := map[string]int{}, map[string]int{}, map[string]bool{}
	for _, name := range slices.Concat(x.Survey.Flat...) {
		reported[name] = true
	}
	var r ridge
	for _, v := range x.checked {
		if (v.Block == draws.Parameter || v.Block == draws.Group) && !v.Integer && x.length >= 50 && !reported[v.Name] {
			seen[v.Base]++
			position[v.Name] = seen[v.Base]
			if !x.troubled[v.Name] {
				position[v.Name] += mostInSums / 4
			}
			r.candidates = append(r.candidates, v)
		}
	}
	slices.SortStableFunc(r.candidates, func(a, b measured) int { return cmp.Compare(position[a.Name], position[b.Name]) })
	r.candidates = r.candidates[:min(len(r.candidates), mostInSums)]
	centred := make([][]float64, len(r.candidates))
	for i, v := range r.candidates {
		for _, chain := range x.draws(v.Variable) {
			part := slices.Clone(chain[:min(len(chain), sumDraws)])
			floats.AddConst(-vec.Sum(part)/float64(len(part)), part)
			centred[i] = append(centred[i], part...)
		}
	}
	if x.err != nil {
		return ridge{}
	}
	for _, a := range centred {
		row := make([]float64, len(centred))
		vec.Dots(row, centred, a)
		floats.Scale(1/float64(len(a)), row)
		r.covariance = append(r.covariance, row)
	}
	return r
}

// tightSumFrom keeps adding the parameter that runs most against the sum so far,
// and returns the terms and the sum's sd as soon as it is tight.
func (r ridge) tightSumFrom(start int) ([]measured, float64) {
	chosen, withSum := []int{start}, slices.Clone(r.covariance[start])
	variance := withSum[start]
	for len(chosen) < longestSum {
		next, lowest := -1, -0.15
		for j, c := range withSum {
			correlation := c / math.Sqrt(variance*r.covariance[j][j])
			if correlation < lowest && !slices.Contains(chosen, j) {
				next, lowest = j, correlation
			}
		}
		if next < 0 {
			break
		}
		chosen = append(chosen, next)
		variance = max(variance+2*withSum[next]+r.covariance[next][next], 0)
		floats.Add(withSum, r.covariance[next])
		if r.isTight(chosen, variance) {
			slices.Sort(chosen[1:])
			terms := make([]measured, len(chosen))
			for i, j := range chosen {
				terms[i] = r.candidates[j]
			}
			return terms, math.Sqrt(variance)
		}
	}
	return nil, 0
}

// isTight reports whether a sum with this variance is far more certain than each of its terms.
// The variance is known only up to the rounding of the largest term's, which would
// otherwise let any small parameter join two that have run away.
func (r ridge) isTight(terms []int, variance float64) bool {
	smallest, largest := math.Inf(1), 0.0
	for _, j := range terms {
		smallest, largest = min(smallest, r.covariance[j][j]), max(largest, r.covariance[j][j])
	}
	return max(variance, exactSum*exactSum*largest) < tightSum*tightSum*smallest
}

// isConstraint reports whether the model means the sum to be fixed: it is exact,
// or its terms are parts of a simplex, or of an array that is held near a sum of zero.
func (x *examination) isConstraint(terms []measured, sd float64) bool {
	oneArray, shares, wellMixed, sum := true, true, true, 0.0
	for _, v := range terms {
		oneArray = oneArray && v.Base == terms[0].Base
		shares = shares && v.Q2_5 >= 0 && v.Q97_5 <= 1
		wellMixed = wellMixed && !x.troubled[v.Name]
		sum += v.Mean
	}
	exact := sd < exactSum*(terms[0].SD+math.Abs(terms[0].Mean))
	return wellMixed && exact || oneArray && (shares || math.Abs(sum) < sd/2+exactSum*terms[0].SD)
}

// isHarmless reports whether well mixed terms trade off as they do in any sound
// model: an intercept against a rare reference level or against pooled group
// effects, or imported arrays that may well be computed from one another.
func (x *examination) isHarmless(terms []measured) bool {
	if slices.ContainsFunc(terms, func(v measured) bool { return x.troubled[v.Name] }) {
		return false
	}
	return slices.ContainsFunc(terms, func(v measured) bool {
		if x.Model == nil {
			return v.Name == formula.InterceptName || v.Name != v.Base
		}
		return !x.standsAlone(v)
	})
}

// standsAlone reports whether v is among the program's parameters, with no prior that ties it to others.
func (x *examination) standsAlone(v measured) bool {
	return slices.ContainsFunc(x.Model.Program.Variables(syntax.Parameters), func(d *syntax.Decl) bool { return d.Symbol.Name == v.Base }) &&
		!slices.ContainsFunc(x.Model.Terms, func(t flow.Term) bool {
			return !t.Likelihood && t.Variable() != nil && t.Variable().Name == v.Base && !x.Model.IsTopPrior(t)
		})
}

// tightDifferenceFrom returns start and a parameter that moves with it, and the sd of their difference.
// Neighbours in an array and pooled effects do so in sound models, and so do copies in an import.
func (x *examination) tightDifferenceFrom(r ridge, start int) ([]measured, float64) {
	suspect := func(v measured) bool {
		if x.Model == nil {
			return v.Name == v.Base && x.troubled[v.Name]
		}
		return x.standsAlone(v)
	}
	a, own := r.candidates[start], r.covariance[start][start]
	for j, b := range r.candidates {
		variance := max(own-2*r.covariance[start][j]+r.covariance[j][j], 0)
		if variance < tightSum*tightSum*min(own, r.covariance[j][j]) && a.Base != b.Base && suspect(a) && suspect(b) {
			return []measured{a, b}, math.Sqrt(variance)
		}
	}
	return nil, 0
}
