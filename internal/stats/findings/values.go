package findings

import (
	"fmt"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// checkFinite reports NaNs and infinities, except a constant infinity, which is
// how a program writes log(0).
func (x *examination) checkFinite() {
	var bad symptom
	severity := Warning
	for _, v := range x.NonFinite {
		if v.Block == draws.Sampler && v.Name != draws.LogDensity {
			continue
		}
		values := slices.Concat(x.draws(v)...)
		count, first := 0, 0.0
		for _, value := range slices.Backward(values) {
			if math.IsNaN(value) || math.IsInf(value, 0) {
				count, first = count+1, value
			}
		}
		if count == 0 || !slices.ContainsFunc(values, func(value float64) bool { return value != first }) {
			continue
		}
		bad.note(v.Name, fmt.Sprintf("%s is not finite in %d of %d draws (first %v).", v.Name, count, len(values), draws.Number(first)))
		if v.Block == draws.Sampler {
			severity = Failed
		}
	}
	if bad.variables != nil {
		x.add(Finding{
			Kind: NonFinite, Severity: severity, Title: "Some draws are not finite", Variables: bad.variables, Message: bad.message(),
			Remedy: "Look where these are computed, for an element that is never assigned, a division by zero, the log of a number " +
				"that is not positive, or an overflow. Their summaries are undefined; the other variables are not affected.",
			Plot: plotOf("trace", bad.variables),
		})
	}
}

// noteRounding points out draws that were written with too few digits for their
// offset. Only a variable whose spread is tiny beside its mean can be one.
func (x *examination) noteRounding() {
	var coarse []string
	fewest := math.MaxInt
	for _, v := range x.checked {
		if v.Integer || v.SD > 1e-4*math.Abs(v.Mean) || v.SD < 1e-13*math.Abs(v.Mean) || x.found(Stuck) || len(coarse) == mostInspected {
			continue
		}
		sorted := diag.Sorted(x.draws(v.Variable))
		total := len(sorted)
		distinct := len(slices.Compact(sorted))
		if distinct < min(total/10, 100) {
			coarse, fewest = append(coarse, v.Name), min(fewest, distinct)
		}
	}
	if coarse != nil {
		x.note("Few distinct values remain of %s (as few as %d). The draws seem to have been written with too few digits; "+
			"save them with more, as with CmdStan's sig_figs.", listed(coarse), fewest)
	}
}
