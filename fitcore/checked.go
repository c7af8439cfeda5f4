package fitcore

import "github.com/mixwell/mixwell/internal/stats/draws"

// Checked returns the variables whose mixing the verdict judges: the parameters,
// the group effects and the log density. The caller may change the slice.
func (f *Fit) Checked() []Variable {
	hasMain := countOf(f.Stored(), Variable.Main) > 0
	return filter(f.Stored(), func(v Variable) bool {
		return v.Name == draws.LogDensity || v.Block != Sampler && (v.Block != Generated || !hasMain)
	})
}
