package plots

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// studio makes fits of invented draws.
type studio struct {
	testing.TB
	ws            *workspace.Workspace
	rng           *rand.Rand
	draws, warmup int
}

func newStudio(t testing.TB, draws, warmup int) *studio {
	ws, err := workspace.Open(t.Context(), workspace.Options{Workspace: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ws.Close() })
	return &studio{t, ws, rand.New(rand.NewPCG(1, 2)), draws, warmup}
}

// column fills four chains; the iterations of the warm-up are negative.
func (s *studio) column(name string, value func(chain, i int) float64) workspace.Column {
	c := workspace.Column{Name: name}
	for chain := range 4 {
		all := lists.Map(lists.Indices(s.warmup+s.draws), func(i int) float64 { return value(chain, i-s.warmup) })
		if c.Chains = append(c.Chains, all[s.warmup:]); s.warmup > 0 {
			c.Warmup = append(c.Warmup, all[:s.warmup])
		}
	}
	return c
}

// normal is a column of mildly autocorrelated normal draws.
func (s *studio) normal(name string, mean, sd float64) workspace.Column {
	z := 0.0
	return s.column(name, func(_, _ int) float64 {
		z = 0.4*z + math.Sqrt(1-0.16)*s.rng.NormFloat64()
		return mean + sd*z
	})
}

func (s *studio) array(base string, n int) []workspace.Column {
	return lists.Map(lists.Indices(n), func(i int) workspace.Column {
		return s.normal(draws.Element(base, i+1), 2*math.Sin(float64(i)), 0.3+0.1*float64(i%5))
	})
}

func (s *studio) file(values map[string]any) fitcore.File {
	content, err := json.Marshal(values)
	if err != nil {
		s.Fatal(err)
	}
	return fitcore.File{Name: "values.json", Content: content}
}

func (s *studio) fit(request fitcore.Request, columns ...workspace.Column) *fitcore.Fit {
	fit, err := s.ws.AddDraws(s.Context(), request, columns...)
	if err != nil {
		s.Fatal(err)
	}
	return fit
}

// samplerColumns invents a sampler that diverges where tau is small.
func (s *studio) samplerColumns(tau workspace.Column) []workspace.Column {
	return []workspace.Column{
		s.column(draws.LogDensity, func(_, i int) float64 { return -40 + 3*s.rng.NormFloat64() - 1e5*math.Exp(-float64(i+s.warmup)) }),
		s.column(draws.AcceptStat, func(_, _ int) float64 { return math.Pow(s.rng.Float64(), 0.15) }),
		s.column(draws.StepSize, func(chain, i int) float64 {
			return (0.3 + 0.04*float64(chain)) * math.Exp(float64(min(i, 0))/float64(s.warmup+1)*s.rng.NormFloat64())
		}),
		s.column(draws.TreeDepth, func(_, _ int) float64 { return float64(2 + s.rng.IntN(2) + s.rng.IntN(3)) }),
		s.column(draws.Leapfrogs, func(_, _ int) float64 { return float64(int(4)<<s.rng.IntN(4) - 1) }),
		s.column(draws.Divergent, func(chain, i int) float64 { return indicator(i >= 0 && tau.Chains[chain][i] < 0.2) }),
		s.normal(draws.Energy, 45, 4),
	}
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// regression invents a fit with every kind of column: n observations drawn by
// simulate at their linear predictor, and predicted by predict.
func (s *studio) regression(name string, n, coefficients int, simulate, predict func(mean float64) float64) *fitcore.Fit {
	tau := s.column("tau", func(_, _ int) float64 { return math.Exp(0.6 + s.rng.NormFloat64()) })
	columns := append(s.samplerColumns(tau), s.normal("mu", 4, 1), tau)
	columns = append(columns, s.array("beta", coefficients)...)
	s.rng = rand.New(rand.NewPCG(3, 4)) // so that fits can share their data
	x := evenly(-2, 2, n)
	s.rng.Shuffle(n, func(i, j int) { x[i], x[j] = x[j], x[i] })
	y := lists.Map(x, simulate)
	for i := range n {
		columns = append(columns, s.column(draws.Element("y_rep", i+1), func(_, _ int) float64 { return predict(x[i]) }))
	}
	for i := range n {
		columns = append(columns, s.column(draws.Element("log_lik", i+1), func(_, _ int) float64 {
			return -math.Pow(y[i]-x[i]+0.3*(predict(x[i])-x[i]), 2) / 2
		}))
	}
	return s.fit(fitcore.Request{
		Name:  name,
		Data:  s.file(map[string]any{"y": y, "x": x, "g": lists.Map(lists.Indices(n), func(i int) int { return 1 + i%4 })}),
		Truth: s.file(map[string]any{"mu": 7, "tau": 2, "beta": lists.Map(lists.Indices(coefficients), func(i int) float64 { return 2*math.Sin(float64(i)) + 0.2 })}),
	}, columns...)
}

func (s *studio) noisy(sd float64) func(float64) float64 {
	return func(mean float64) float64 { return mean + sd*s.rng.NormFloat64() }
}

func (s *studio) coin(logit float64) float64 {
	return indicator(s.rng.Float64() < 1/(1+math.Exp(-logit)))
}

func (s *studio) tally(mean float64) float64 {
	return math.Floor(s.rng.ExpFloat64() * math.Exp(1+mean/2))
}

var oddNames = []string{"<script>", "=1+1", "a_b%", "β₁", "a rather long name, as factors make them: levelOne:another_factorLevel two"}

// odd invents a fit of variables that are hard to draw or to name.
func (s *studio) odd() *fitcore.Fit {
	columns := []workspace.Column{
		s.column("constant", func(_, _ int) float64 { return 1e16 }),
		s.column("nan", func(_, _ int) float64 { return math.NaN() }),
		s.column("some_inf", func(_, i int) float64 { return s.rng.NormFloat64() / float64(i%50) }),
		s.column("stuck", func(chain, _ int) float64 { return float64(chain) / 3 }),
		s.column("count", func(_, _ int) float64 { return s.tally(-1) }),
		s.column("cauchy", func(_, _ int) float64 { return s.rng.NormFloat64() / s.rng.NormFloat64() }),
		s.column("modes", func(chain, _ int) float64 { return 10*float64(chain%2) + 0.3*s.rng.NormFloat64() }),
		s.normal("offset", 1e9, 1), s.normal("tiny", 0, 1e-12), s.normal("huge", 0, 1e307),
	}
	truth := map[string]any{}
	for _, name := range oddNames {
		columns = append(columns, s.normal(name, 1, 1))
	}
	for _, c := range columns[:10] {
		truth[c.Name] = 1
	}
	columns = append(columns, s.samplerColumns(columns[len(columns)-1])...)
	return s.fit(fitcore.Request{Name: fmt.Sprint("odd", s.draws), Truth: s.file(truth)}, columns...)
}
