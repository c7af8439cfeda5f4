package plots

import (
	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/chart"
)

var (
	priorOption      = Option{Key: "prior", Label: "Show the prior", Type: "switch"}
	priorCheckOption = Option{Key: "prior", Label: "Predict from the prior", Type: "switch"}
)

// checked returns the fit whose predictions a check shows: with the option prior, the prior's.
func (s *sheet) checked(fit *fitcore.Fit) (_ *fitcore.Fit, err error) {
	if s.kind.Group != Checks || !s.kind.Reads(priorCheckOption.Key) {
		return fit, nil
	}
	if s.Prior {
		s.Hidden = nil // the prior has chains of its own
		fit, err = workflow.Prior(s.ctx, fit)
		if err != nil {
			return nil, err
		}
	}
	if fit.PriorOnly {
		s.fig.Title += ", from the prior"
		s.note("A prior predictive check: the simulated data should be plausible, and may well spread far wider than the observed.")
	}
	return fit, nil
}

// overlayPrior draws the prior of a series behind its posterior, if the options
// ask for it. Area is that under the posterior, which the prior then has too.
func (v *view) overlayPrior(p *chart.Panel, s *series, area float64) error {
	if !v.Prior {
		return nil
	}
	fit, err := workflow.Prior(v.ctx, v.fit)
	if err != nil {
		return err
	}
	if _, ok := fit.Variable(s.name); !ok {
		return nil
	}
	prior, err := (&view{sheet: v.sheet, fit: fit}).load(s.name)
	if err != nil || !someVarying(prior) {
		return err
	}
	style, values := chart.Style{Tone: chart.Muted, Dashed: true}, prior.sample()
	from, to, _ := values.window()
	density := values.density(from, to)
	if values.discrete() {
		edges := values.binEdges(0)
		density = curve{midpoints(edges), values.shares(edges)}
	}
	// A vague prior is shown only near the posterior, which it would squeeze to a line.
	lo, hi, _ := s.sample().window()
	lo, hi = max(from, lo-(hi-lo)), min(to, hi+(hi-lo))
	if lo < hi {
		density = density.between(lo, hi)
	}
	floats.Scale(area, density.y)
	p.Add(density.line(style))
	v.key(chart.LineKey, style, "Prior")
	v.rows([]string{s.title, "prior"}, density.x, density.y)
	return nil
}
