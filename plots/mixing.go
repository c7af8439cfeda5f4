package plots

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/present"
)

var mixingKinds = []Kind{
	{
		Name: "trace", Title: "Traces", Group: Mixing, draw: drawTrace,
		Options: drawOptions(warmupOption, fromOption, toOption),
		Help:    "Each chain's draws in order. Healthy chains overlap in one even band; a drift, a flat stretch or a chain apart means that they have not mixed.",
	},
	{
		Name: "rank", Title: "Rank histograms", Group: Mixing, draw: drawRank, Options: drawOptions(), applies: hasSeveralChains,
		Help: "Where each chain's draws rank among those of all chains. Well-mixed chains are level; a slope means a shifted chain, and a U or a hump one that is too wide or too narrow.",
	},
	{
		Name: "rank-ecdf", Title: "Rank ECDF differences", Group: Mixing, draw: drawRankECDF, Options: drawOptions(levelOption), applies: hasSeveralChains,
		Help: "How far each chain's ranks stray from uniform. Chains that explore the same distribution all stay inside the band, apart from the odd variable by chance.",
	},
	{
		Name: "density", Title: "Densities by chain", Group: Mixing, draw: drawChainDensities, Options: drawOptions(),
		Help: "Each chain's own estimate of the posterior. They should lie on top of each other.",
	},
	{
		Name: "autocorrelation", Title: "Autocorrelation", Group: Mixing, draw: drawAutocorrelation, Options: drawOptions(), applies: hasChains,
		Help: "How much a draw resembles the one so many iterations before. It should fall to zero within a few lags; negative values are harmless.",
	},
}

// keyChains puts the shown chains in the legend.
func (v *view) keyChains() {
	const most = 16
	for _, chain := range v.chains[:min(len(v.chains), most)] {
		if len(v.chains) > 1 {
			v.key(chart.LineKey, chainStyle(chain, 2, 1), chainName(chain))
		}
	}
}

// keysOf returns the cells that start the rows of numbers for the i-th shown chain.
func (v *view) keysOf(s *series, i int) []string {
	return []string{s.title, strconv.Itoa(v.chains[i])}
}

// noteRhat sets a variable's R-hat beside its panel's title.
func (v *view) noteRhat(p *chart.Panel, s *series) {
	if !hasChains(v.ctx, v.fit) {
		return
	}
	rhat := s.summary().Rhat
	if !math.IsNaN(rhat) {
		p.Aside, p.Alarm = "R-hat "+rhatText(rhat), rhat > findings.RhatLimit
		v.fact("%s has %s", s.label, p.Aside)
	}
}

func rhatText(rhat float64) string {
	if rhat >= 100 {
		return number(rhat)
	}
	return chart.Fixed(rhat, 3)
}

func drawTrace(v *view) error {
	chosen, err := v.chosen(facetPages)
	if err != nil {
		return err
	}
	v.keyChains()
	v.axes("Iteration", "")
	v.header("variable", "chain", "iteration", "value")
	// A trace needs width more than height.
	switch n := len(chosen); {
	case n == 1:
		v.fig.PanelHeight = 240
	case n <= 3:
		v.fig.Columns, v.fig.PanelHeight = 1, 120
	case n <= 12:
		v.fig.Columns, v.fig.PanelHeight = 2, 96
	}
	for _, s := range chosen {
		p := v.panel(chart.Panel{Title: s.label, Variable: s.name})
		if len(s.sample()) == 0 {
			v.explain(p, s)
			continue
		}
		if err := v.trace(p, s); err != nil {
			return err
		}
		v.noteRhat(p, s)
	}
	return nil
}

// trace draws a series against its iterations, with divergent and brushed draws marked.
func (v *view) trace(p *chart.Panel, s *series) error {
	marked, err := v.masks()
	if err != nil {
		return err
	}
	iterations := s.iterations()
	p.X, p.Y.Brush = chart.Axis{Integer: true, Brush: iterationToken}, s.token
	if s.first <= 0 {
		p.Add(chart.Shade{From: float64(s.first) - 0.5, To: 0.5, Style: expectedArea})
		v.key(chart.AreaKey, expectedArea, "Warm-up")
	}
	if s.lacksWarmup {
		v.note("The warm-up of some of these variables was not kept.")
	}
	for i, chain := range s.chains {
		p.Add(chart.Line{X: iterations[i], Y: chain, Style: chainStyle(v.chains[i], 0.7, 0.75)})
		v.rows(v.keysOf(s, i), iterations[i], chain)
	}
	at := marked.divergent.pick(iterations)
	if len(at) > 0 {
		p.Add(chart.Rug{X: at, Style: troubleLine})
		v.key(chart.TickKey, troubleLine, "Divergence")
	}
	v.markBrushed(p, marked.brushed, iterations, s.chains)
	v.noteNonFinite(s)
	return nil
}

func (v *view) markBrushed(p *chart.Panel, brushed mask, x, y [][]float64) {
	if brushed != nil {
		p.Add(chart.Points{X: brushed.pick(x), Y: brushed.pick(y), Style: brushedDot})
		v.keyBrushed(brushed)
	}
}

func (v *view) keyBrushed(brushed mask) {
	v.out.Marked = new(brushed.count())
	v.key(chart.DotKey, brushedDot, present.Count(*v.out.Marked, "selected draw"))
}

// rankShares returns each draw's rank among all as a share of their number.
// Ties are spread over their ranks in turn, so discrete variables come out level.
func rankShares(chains [][]float64) [][]float64 {
	const goldenRatio = 0.6180339887498949 // its multiples fill [0, 1) evenly
	all := sampleOf(chains...)
	ranks := diag.Ranks(chains)
	turn := 0.0
	for c, chain := range ranks {
		for i := range chain {
			rank := chain[i]
			at := int(rank) - 1
			if (at > 0 && all[at-1] == all[at]) || (at+1 < len(all) && all[at+1] == all[at]) {
				below := all.below(chains[c][i])
				_, turn = math.Modf(turn + goldenRatio)
				rank = float64(below+1) + math.Floor(turn*float64(all.atMost(chains[c][i])-below))
			}
			chain[i] = rank / float64(len(all))
		}
	}
	return ranks
}

func drawRank(v *view) error {
	const bins = 20
	v.keyChains()
	v.key(chart.LineKey, referenceLine, "Even mixing")
	v.axes("Rank among all draws, as a share", "Share of the chain's draws")
	v.header("variable", "chain", "rank_from", "rank_to", "share")
	edges := evenly(0, 1, bins+1)
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		p.X, p.Y.Zero = chart.Axis{Min: 0, Max: 1}, true
		p.Add(chart.HRule{Y: 1.0 / bins, Style: referenceLine}, chart.Blank{Y: []float64{2.0 / bins}})
		for i, ranks := range rankShares(s.chains) {
			shares := sampleOf(ranks).shares(edges)
			p.Add(curve{edges, append(shares, shares[bins-1])}.steps(chainStyle(v.chains[i], 1.3, 0.9)))
			v.rows(v.keysOf(s, i), edges[:bins], edges[1:], shares)
		}
		v.noteRhat(p, s)
		return nil
	})
}

// thinned returns equally long chains of nearly independent draws, which is
// what the band assumes, and no more of them than a band can show.
func thinned(s *series) [][]float64 {
	const fewest, most = 50, 1000
	length := len(slices.MinFunc(s.chains, func(a, b []float64) int { return len(a) - len(b) }))
	thin := 1
	summary := s.summary()
	perChain := min(summary.ESSBulk, summary.ESSTail) / float64(len(s.chains))
	// Powers of two let variables share their bands.
	for length/thin > most || (float64(length/thin) > 1.05*perChain && length/thin >= 2*fewest) {
		thin *= 2
	}
	return lists.Map(s.chains, func(chain []float64) []float64 {
		kept := make([]float64, length/thin)
		for i := range kept {
			kept[i] = chain[i*thin]
		}
		return kept
	})
}

// fromUniform returns an ECDF's distance from the diagonal, starting at the origin.
func fromUniform(band diag.Band, ecdf []float64) []float64 {
	differences := make([]float64, len(ecdf)+1)
	for i, share := range ecdf {
		differences[i+1] = share - band.At[i]
	}
	return differences
}

func drawRankECDF(v *view) error {
	const points = 40
	v.keyChains()
	v.key(chart.AreaKey, expectedArea, percent(v.level())+" band for all chains at once")
	v.axes("Rank among all draws, as a share", "ECDF minus uniform")
	v.header("variable", "chain", "rank", "difference", "band_lower", "band_upper")
	v.note("Draws are thinned until they are nearly independent.")
	bands := map[int]diag.Band{}
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		chains := thinned(s)
		draws := len(chains[0])
		if len(chains) < 2 || draws < 4 {
			p.Message = "Ranks need two chains of a few draws each."
			return nil
		}
		if _, ok := bands[draws]; !ok {
			bands[draws] = diag.RankECDFBand(len(chains), draws, min(points, draws), v.level())
		}
		band := bands[draws]
		x, lower, upper := append([]float64{0}, band.At...), fromUniform(band, band.Lower), fromUniform(band, band.Upper)
		p.X = chart.Axis{Min: 0, Max: 1}
		p.Add(chart.Band{X: x, Lower: lower, Upper: upper, Style: expectedArea})
		for i, ranks := range rankShares(chains) {
			y := fromUniform(band, band.ECDF(ranks))
			p.Add(chart.Line{X: x, Y: y, Style: chainStyle(v.chains[i], 1.3, 0.9)})
			v.rows(v.keysOf(s, i), x, y, lower, upper)
			if !band.Contains(ranks) {
				p.Aside, p.Alarm = "outside", s.summary().Rhat > findings.RhatLimit // else it may well be chance
			}
		}
		v.fact("%s is %s the band", s.label, cmp.Or(p.Aside, "inside"))
		return nil
	})
}

func drawChainDensities(v *view) error {
	v.keyChains()
	v.header("variable", "chain", "value", "density")
	return v.facets(someVarying, func(p *chart.Panel, s *series) error {
		v.chainDensities(p, s)
		v.noteRhat(p, s)
		return nil
	})
}

// chainDensities overlays the chains' densities, or sets their bars side by side.
func (v *view) chainDensities(p *chart.Panel, s *series) {
	p.X.Brush, p.Y = s.token, heightAxis
	lo, hi := v.window(s.sample())
	if !s.sample().discrete() {
		for i, chain := range s.chains {
			density := sampleOf(chain).density(lo, hi)
			p.Add(density.line(chainStyle(v.chains[i], 1.3, 0.9)))
			v.rows(v.keysOf(s, i), density.x, density.y)
		}
		return
	}
	p.X.Integer = true
	edges := s.sample().binEdges(0)
	values, width := midpoints(edges), 0.8/float64(len(s.chains))
	for i, chain := range s.chains {
		shares := sampleOf(chain).shares(edges)
		boxes := chart.Boxes{Style: chainStyle(v.chains[i], 0, 0.9)}
		for j, share := range shares {
			left := values[j] - 0.4 + width*float64(i)
			boxes.Add(left, 0, left+width, share)
		}
		p.Add(boxes)
		v.rows(v.keysOf(s, i), values, shares)
	}
}

func drawAutocorrelation(v *view) error {
	const lags = 30
	v.keyChains()
	v.axes("Lag", "Autocorrelation")
	v.header("variable", "chain", "lag", "autocorrelation")
	return v.facets(allFinite, func(p *chart.Panel, s *series) error {
		p.X.Integer = true
		p.Add(chart.HRule{Style: referenceLine})
		for i, chain := range s.chains {
			correlations := diag.Autocorrelation(chain, lags)
			x := sequence(0, len(correlations))
			p.Add(chart.Line{X: x, Y: correlations, Style: chainStyle(v.chains[i], 1.3, 0.9)})
			v.rows(v.keysOf(s, i), x, correlations)
		}
		ess := s.summary().ESSBulk
		if !math.IsNaN(ess) {
			p.Aside, p.Alarm = "ESS "+present.Thousands(int(ess)), ess < v.essLimit()
			v.fact("%s has a bulk %s", s.label, p.Aside)
		}
		return nil
	})
}
