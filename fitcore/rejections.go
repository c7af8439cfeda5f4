package fitcore

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/internal/infer/sampler"
)

const (
	// MaxOutput is how many bytes are kept of what a program prints.
	MaxOutput = 64 << 10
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

// mute drops whatever is printed from now on.
func (o *cappedOutput) mute() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.cut = true
}

func (o *cappedOutput) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// before returns err with what the program had printed until then.
func (o *cappedOutput) before(err error) error {
	if printed := o.String(); printed != "" {
		return &RunError{Details{Output: printed}, err}
	}
	return err
}
