package fitcore

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/stan/lower"
)

// locate returns the place and the cause of a rejection.
func locate(err error) Rejection {
	rejection, ok := errors.AsType[*lower.Rejection](err)
	if !ok {
		return Rejection{Cause: err.Error()}
	}
	one := Rejection{Cause: rejection.Cause, Detail: rejection.Detail}
	if rejection.Span.File != nil {
		one.Place, one.Line = rejection.Span.String(), rejection.Span.Line()
	}
	return one
}

const (
	// mostCauses bounds the distinct rejections listed, and mostCauseLength each message.
	mostCauses      = 100
	mostCauseLength = 1000
)

// NotableRejections leaves out of a run's rejections those that say nothing of the model:
// while it finds its step size, warm-up tries points so far out that any arithmetic fails.
// They are kept for a run that ended in an error, which they may explain.
func (d Details) NotableRejections() []Rejection {
	return slices.DeleteFunc(slices.Clone(d.Rejections), func(r Rejection) bool { return r.Count == r.InWarmup && d.Error == "" })
}

// rejections counts one chain's rejections since it last reported them.
type rejections struct {
	warmup  bool
	counted []Rejection
}

func (r *rejections) add(err error, generated bool) {
	one := locate(err)
	for _, text := range []*string{&one.Cause, &one.Detail} {
		*text = strings.ToValidUTF8((*text)[:min(len(*text), mostCauseLength)], "")
	}
	one.Count, one.Generated = 1, generated
	if r.warmup {
		one.InWarmup = 1
	}
	r.counted = tally(r.counted, one)
}

// moveTo adds the counts to a fit's, which it returns commonest first.
func (r *rejections) moveTo(all []Rejection) []Rejection {
	for _, one := range r.counted {
		all = tally(all, one)
	}
	r.counted = r.counted[:0]
	slices.SortStableFunc(all, func(a, b Rejection) int { return cmp.Or(b.Count-a.Count, a.Line-b.Line) })
	return all
}

func tally(all []Rejection, one Rejection) []Rejection {
	i := slices.IndexFunc(all, func(r Rejection) bool {
		return r.Place == one.Place && r.Generated == one.Generated && r.Cause == one.Cause
	})
	if i < 0 && len(all) < mostCauses {
		return append(all, one)
	}
	if i >= 0 {
		all[i].Count += one.Count
		all[i].InWarmup += one.InWarmup
	}
	return all
}
func (r *rejections) addGenerated(err error) { r.add(err, true) }
