package regress

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/internal/model/formula"
)

// This file puts a family's templates together into the code for what is asked of one row. The program and the kernels share it.

// density is the form of the distribution that gives the log density, and distribution the one for all else.
func (r *Response) density() distribution {
	return cmp.Or(r.Family.onLink[r.Link], r.Family.distribution)
}

func (r *Response) distribution() distribution {
	return cmp.Or(r.Family.distribution, r.Family.onLink[r.Link])
}

func (r *Response) replicateName() string { return r.stanName() + "_rep" }

// complete is the code for the response in row n, which is a parameter where it is missing.
func (r *Response) complete() string {
	if r.imputation != nil {
		return r.imputation.complete()
	}
	return r.scope.expand("{y}")
}

// justBelow is the template for the open end of a span that starts at a value.
func (r *Response) justBelow(value string) string {
	if value != "" && r.Discrete() {
		return value + " - 1"
	}
	return value
}

func ifAny(values []float64, template string) string {
	if values == nil {
		return ""
	}
	return template
}

// recorded holds the values that are not truncated.
func (r *Response) recorded(o *Observed) span {
	return span{r.justBelow(ifAny(o.truncation.Lower, "{truncate_lower}")), ifAny(o.truncation.Upper, "{truncate_upper}")}
}

type censoringBranch struct {
	side      int8
	condition string
}

// censoringBranches lists the ways in which rows are censored, each with the code that recognises it.
func (r *Response) censoringBranches(o *Observed) (branches []censoringBranch) {
	add := func(bounds []float64, side int8, condition string) {
		if bounds != nil {
			branches = append(branches, censoringBranch{side, fmt.Sprintf(suffixed(r.suffix).name(condition), r.stanName()+rowIndex)})
		}
	}
	add(o.censoring.Lower, formula.LeftCensored, "%s <= censor_lower#[n]")
	add(o.censoring.Upper, formula.RightCensored, "%s >= censor_upper#[n]")
	add(o.interval.Lower, formula.IntervalCensored, "interval_lower#[n] <= %s && %[1]s <= interval_upper#[n]")
	return branches
}

func (r *Response) logDensity(y string) string {
	return r.density().at(r.Family.values.densitySuffix(), y)
}

// logLik is the code for the log likelihood of a row that is recorded as y, and censored on the given side.
func (r *Response) logLik(o *Observed, y string, side int8) string {
	d, recorded := r.distribution(), r.recorded(o)
	var code string
	switch side {
	case formula.LeftCensored:
		code = d.logProbability(span{recorded.low, y})
	case formula.RightCensored:
		code = d.logProbability(span{r.justBelow(y), recorded.high})
	case formula.IntervalCensored:
		code = d.logProbability(span{r.justBelow("{interval_lower}"), "{interval_upper}"})
	default:
		code = strings.TrimSuffix(r.logDensity(y)+" + "+r.jacobian, " + ")
	}
	if o.truncation.Any() {
		code += "\n    - " + d.logProbability(recorded)
	}
	return r.scope.expand(code)
}

// latentMean is the template for the mean before any censoring or truncation.
func (r *Response) latentMean() string { return cmp.Or(r.Family.mean, "{mu}") }

// bounded reports whether the expected value is censored or truncated. It is not under an indicator or a time of entry.
func (r *Response) bounded(o *Observed) bool {
	return o.censoring.Any() && !r.indicated() || o.truncation.Any() && !r.delayed
}

// expected is the code for the mean of the response as it is recorded: each bound of censoring times
// the chance of being there, and the part of the mean that lies between, all over the chance of being recorded.
func (r *Response) expected(o *Observed) string {
	mean := r.latentMean()
	if !r.bounded(o) {
		return r.scope.expand(mean)
	}
	d, recorded := r.distribution(), r.recorded(o)
	inside, terms := recorded, []string{}
	add := func(factor, logChance string) {
		terms = append(terms, fmt.Sprintf("(%s) * exp(%s - %s)", factor, logChance, d.logProbability(recorded)))
	}
	if o.censoring.Lower != nil && !r.indicated() {
		inside.low = "{censor_lower}"
		add(inside.low, d.logProbability(span{recorded.low, inside.low}))
	}
	if o.censoring.Upper != nil && !r.indicated() {
		inside.high = r.justBelow("{censor_upper}")
		add("{censor_upper}", d.logProbability(span{inside.high, recorded.high}))
	}
	if r.Family.edge == "" {
		add(mean, r.Family.sizeBiased.logProbability(span{r.justBelow(inside.low), r.justBelow(inside.high)}))
		return r.scope.expand(strings.Join(terms, " + "))
	}
	add(mean, d.logProbability(inside))
	for i, end := range []string{inside.low, inside.high} {
		if end != "" {
			add([]string{"", "-"}[i]+"("+strings.ReplaceAll(r.Family.edge, "{at}", end)+")", r.logDensity(end))
		}
	}
	return r.scope.expand(strings.Join(terms, " + "))
}

// rejects reports whether [Response.draw] can give values that are truncated.
func (r *Response) rejects(o *Observed) bool {
	return o.truncation.Any() && (!r.delayed || r.Family.drawAbove == "")
}

// draw is the code for a draw, before any censoring.
func (r *Response) draw(o *Observed) string {
	code := r.distribution().draw()
	if o.truncation.Any() && !r.rejects(o) {
		code = r.Family.drawAbove
	}
	return r.scope.expand(fmt.Sprintf(cmp.Or(r.decode, "%s"), code))
}
