package plots

import (
	"context"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/chart"
)

// DrawEdit draws a fit's intervals over a ghost of those that the variables had before an edit. before may be nil.
func DrawEdit(ctx context.Context, fit, before *fitcore.Fit, options Options) (*Figure, error) {
	kind, err := Lookup("intervals")
	if err != nil {
		return nil, err
	}
	if before != nil {
		kind.draw = func(v *view) error { return drawOverGhosts(v, before) }
	}
	s := newSheet(ctx, kind, options)
	if err := s.drawFit(fit); err != nil {
		return nil, err
	}
	return s.finish(), nil
}

func drawOverGhosts(v *view, before *fitcore.Fit) error {
	const apart = 0.17 // of a row, above and below its middle
	chosen, err := v.chosen(rowPages)
	if err != nil {
		return err
	}
	earlier, err := v.view(before)
	if err != nil {
		return err
	}
	ghosts := map[string]sample{}
	for _, s := range chosen {
		if _, had := before.Variable(s.name); !had {
			continue
		}
		ghost, err := earlier.load(s.name)
		if err != nil {
			return err
		}
		ghosts[s.label] = ghost.sample()
	}
	return byRow(26, func(s *sheet, p *chart.Panel, values sample, y float64) {
		ghost := ghosts[p.Y.Categories[int(y)]]
		if len(ghost) == 0 {
			intervalRow(s, p, values, y)
			return
		}
		s.intervalBars(p, ghost, y+apart, chart.Muted)
		intervalRow(s, p, values, y-apart)
		s.key(chart.LineKey, chart.Style{Tone: chart.Muted, Width: 3.4}, "Before")
	})(v)
}
