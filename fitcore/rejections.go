package fitcore

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/mixwell/mixwell/internal/sampler"
)

const (
	// MaxOutput is how many bytes are kept of what a program prints.
	MaxOutput = 64 << 10
	// mostCauses bounds the distinct rejections listed, and mostCauseLength each message.
	mostCauses      = 100
	mostCauseLength = 1000
)

// rejections counts one chain's rejections since it last reported them.
type rejections struct {
	warmup  bool
	counted []Rejection
}

func (r *rejections) add(err error, generated bool) {
	one := locate(err)
	one.Cause = strings.ToValidUTF8(one.Cause[:min(len(one.Cause), mostCauseLength)], "")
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
		return r.Place == one.Place && r.Generated == one.Generated && (r.Cause == one.Cause || wording(r.Cause) == wording(one.Cause))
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

// wording is a message without the values in it.
func wording(cause string) string {
	words := strings.FieldsFunc(strings.ToLower(cause), func(r rune) bool { return !unicode.IsLetter(r) })
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "e" || w == "inf" || w == "nan" }), " ")
}

// watch returns a density that counts its rejections.
func (r *rejections) watch(density sampler.Density) sampler.Density {
	watched := watchedDensity{density, r}
	if cost, ok := density.(costed); ok {
		return struct {
			watchedDensity
			costed
		}{watched, cost}
	}
	return watched
}

type costed interface{ Cost() int }

type watchedDensity struct {
	sampler.Density
	rejections *rejections
}

func (d watchedDensity) Gradient(x, grad []float64) (float64, error) {
	lp, err := d.Density.Gradient(x, grad)
	if err != nil && sampler.Recoverable(err) {
		d.rejections.add(err, false)
	}
	return lp, err
}

// cappedOutput keeps the beginning of what a program prints, from all chains.
type cappedOutput struct {
	mu   sync.Mutex
	text strings.Builder
	cut  bool
}

func (o *cappedOutput) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cut {
		return len(p), nil
	}
	room := MaxOutput - o.text.Len()
	o.text.Write(p[:min(len(p), room)])
	if o.cut = len(p) > room; o.cut {
		o.text.WriteString("\n[the rest of the output was dropped]\n")
	}
	return len(p), nil
}

func (o *cappedOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
