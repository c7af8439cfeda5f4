package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/diag"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/stats/findings"
	"github.com/mixwell/mixwell/present"
)

var columnTitles = map[string]string{
	draws.LogDensity: "Log density", draws.AcceptStat: "Acceptance statistic", draws.StepSize: "Step size",
	draws.TreeDepth: "Tree depth", draws.Leapfrogs: "Leapfrog steps", draws.Energy: "Energy",
}

var chainOptions = []Option{hideOption}

var samplerKinds = []Kind{
	{
		Name: "divergences", Title: "Where the divergences are", Group: Sampler, draw: drawDivergences, Options: drawOptions(), applies: hasColumn(draws.Divergent),
		Help: "Each variable's posterior, and the draws at which the sampler diverged. If they gather in one region, such as a scale near zero, the posterior curves too sharply there.",
	},
	{
		Name: "parallel", Title: "Parallel coordinates", Group: Sampler, draw: drawParallel, Options: drawOptions(), applies: hasColumn(draws.Divergent),
		Help: "Each line is one draw across the variables. Where the divergent lines pinch together, that variable is part of the trouble.",
	},
	{
		Name: "energy", Title: "Energy", Group: Sampler, draw: drawEnergy, Options: chainOptions, applies: hasColumn(draws.Energy),
		Help: fmt.Sprintf("The spread of the energy against its change from one draw to the next. If the changes are much narrower (E-BFMI under %g, or %g with mirrored energies), the chain is slow to reach the tails.", findings.EBFMILimit, findings.EnergyLimit(true)),
	},
	{
		Name: "treedepth", Title: "Tree depth", Group: Sampler, draw: byChain(draws.TreeDepth), Options: chainOptions, applies: hasColumn(draws.TreeDepth),
		Help: "How often a trajectory doubled so many times. A pile at the limit means that trajectories were cut short, which costs efficiency rather than correctness.",
	},
	{
		Name: "leapfrog", Title: "Leapfrog steps", Group: Sampler, draw: byChain(draws.Leapfrogs), Options: chainOptions, applies: hasColumn(draws.Leapfrogs),
		Help: "The number of gradients that each draw cost. Hundreds mean strong correlations or very different scales.",
	},
	{
		Name: "acceptance", Title: "Acceptance statistic", Group: Sampler, draw: byChain(draws.AcceptStat), Options: chainOptions, applies: hasColumn(draws.AcceptStat),
		Help: "How well each trajectory kept its energy. The mean should be near adapt_delta or above it; a pile at zero goes with divergences.",
	},
	{
		Name: "stepsize", Title: "Step size", Group: Sampler, draw: drawStepSize, Options: chainOptions, applies: hasColumn(draws.StepSize),
		Help: "The step size that each chain settled on. One far smaller than the rest adapted in a harder region.",
	},
	{
		Name: "lp", Title: "Log density", Group: Sampler, draw: drawLogDensity, applies: hasColumn(draws.LogDensity),
		Options: []Option{hideOption, warmupOption, fromOption, toOption},
		Help:    "The log density sums up every parameter, so a chain that sits apart here is in another mode or has not arrived.",
	},
	{
		Name: "adaptation", Title: "The course of warm-up", Group: Sampler, draw: drawAdaptation, applies: hasWarmup,
		Options: []Option{hideOption, fromOption, toOption},
		Help:    "The log density should level off early in warm-up, and the step size settle before its end. If not, warm up for longer.",
	},
	{
		Name: "sampler-variables", Title: "The sampler against each variable", Group: Sampler, draw: drawSamplerAgainstVariables, applies: hasColumn(draws.AcceptStat),
		Options: drawOptions(Option{
			Key: "stat", Label: "Sampler column", Type: "choice", Default: draws.AcceptStat,
			Choices: []string{draws.AcceptStat, draws.LogDensity, draws.Energy, draws.TreeDepth, draws.Leapfrogs, draws.StepSize},
		}),
		Help: "A sampler statistic at each draw. A trend shows which variable makes the sampler's work hard, and at which values.",
	},
}

func drawDivergences(v *view) error {
	marked, err := v.masks()
	if err != nil {
		return err
	}
	if _, err := v.load(draws.Divergent); err != nil {
		return err
	}
	troubleArea := chart.Style{Tone: chart.Trouble, Opacity: 0.16}
	v.fig.Subtitle = marked.divergent.describe(v.chains)
	v.key(chart.AreaKey, innerArea, "All draws")
	v.header("variable", "draws", "value", "density")
	return v.facets(someVarying, func(p *chart.Panel, s *series) error {
		p.X.Brush, p.Y = s.token, heightAxis
		lo, hi := v.window(s.sample())
		all := s.sample().density(lo, hi)
		p.Add(all.area(innerArea))
		v.rows([]string{s.title, "all"}, all.x, all.y)
		values := sampleOf(marked.divergent.pick(s.chains))
		if len(values) == 0 {
			return nil
		}
		const enoughForDensity = 10
		if len(values) >= enoughForDensity {
			density := values.density(lo, hi)
			v.rows([]string{s.title, "divergent"}, density.x, density.y)
			// Divergences often sit on one spot, whose peak would flatten the posterior.
			scaled := curve{density.x, slices.Clone(density.y)}
			peak := floats.Max(scaled.y)
			if peak > 0 {
				floats.Scale(floats.Max(all.y)/peak, scaled.y)
			}
			p.Add(scaled.area(troubleArea), scaled.line(troubleLine))
		}
		p.Add(chart.Rug{X: values, Style: troubleLine})
		v.key(chart.LineKey, troubleLine, "Divergent draws")
		v.fact("the median of %s is %s at divergences and %s overall", s.label, number(values.quantile(0.5)), number(s.sample().quantile(0.5)))
		return nil
	})
}

// describe counts the divergences of a mask, in all and by chain.
func (m mask) describe(chains []int) string {
	if m.count() == 0 {
		return "No draw diverged."
	}
	var byChain []string
	for i := range m {
		byChain = append(byChain, fmt.Sprintf("%s in chain %d", present.Thousands(m[i:i+1].count()), chains[i]))
	}
	return fmt.Sprintf("%s: %s.", present.Count(m.count(), "divergence"), listed(byChain, ", "))
}

// chainFacets draws one panel for each shown chain of a sampler column.
func (v *view) chainFacets(column string, draw func(p *chart.Panel, s *series, i int)) error {
	s, err := v.load(column)
	if err != nil {
		return err
	}
	v.fig.PanelHeight = 130
	for _, i := range pageOf(v.sheet, lists.Indices(len(s.chains)), facetPages.most, "chain") {
		p := v.panel(chart.Panel{Title: chainName(v.chains[i])})
		if len(sampleOf(s.chains[i])) < 2 {
			p.Message = "Too few draws."
			continue
		}
		draw(p, s, i)
	}
	return nil
}

func drawEnergy(v *view) error {
	changeLine := chart.Style{Tone: chart.Ink}
	v.key(chart.AreaKey, innerArea, "Energy, centred")
	v.key(chart.LineKey, changeLine, "Change in energy")
	v.axes("Energy", "")
	v.header("chain", "energy", "density", "density_of_change")
	return v.chainFacets(draws.Energy, func(p *chart.Panel, s *series, i int) {
		energy := s.chains[i]
		centred := slices.Clone(energy)
		floats.AddConst(-stat.Mean(energy, nil), centred)
		changes := floats.SubTo(make([]float64, len(energy)-1), energy[1:], energy[:len(energy)-1])
		both := sampleOf(centred, changes)
		if len(both) == 0 || both.constant() {
			p.Message = "The energy is constant or not finite."
			return
		}
		lo, hi := v.window(both)
		marginal, change := sampleOf(centred).density(lo, hi), sampleOf(changes).density(lo, hi)
		bfmi := diag.EBFMI(energy)
		p.Y, p.Aside, p.Alarm = heightAxis, fmt.Sprintf("E-BFMI %.2f", bfmi), bfmi < findings.EnergyLimit(v.fit.Mirrored)
		p.Add(marginal.area(innerArea), change.line(changeLine))
		v.rows([]string{strconv.Itoa(v.chains[i])}, marginal.x, marginal.y, change.y)
		v.fact("chain %d has %s", v.chains[i], p.Aside)
	})
}

// byChain returns a kind's function that draws a sampler column's histogram for each chain.
func byChain(column string) func(*view) error {
	return func(v *view) error {
		v.axes(columnTitles[column], "Draws")
		v.header("chain", "from", "to", "draws")
		return v.chainFacets(column, func(p *chart.Panel, s *series, i int) {
			all, values := s.sample(), sampleOf(s.chains[i])
			edges := all.binEdges(30)
			if column == draws.AcceptStat {
				edges = evenly(0, 1, 26)
			} else {
				v.window(all)
			}
			counts := values.counts(edges)
			p.X, p.Y = chart.Axis{Integer: column != draws.AcceptStat, Brush: s.token}, chart.Axis{Zero: true, Integer: true}
			p.Aside = "mean " + number(stat.Mean(values, nil))
			p.Add(bars(edges, counts, 0.85, chainStyle(v.chains[i], 0, 0.8)))
			limit := float64(v.fit.Settings.MaxDepth)
			if column == draws.TreeDepth && limit > 0 {
				p.Add(chart.VRule{X: limit, Style: referenceLine})
				v.key(chart.LineKey, referenceLine, "Limit")
				hits := len(values) - values.below(limit)
				if hits > 0 {
					p.Aside, p.Alarm = present.Thousands(hits)+" at the limit", true
				}
			}
			v.rows([]string{strconv.Itoa(v.chains[i])}, edges[:len(counts)], edges[1:], counts)
			v.fact("chain %d: %s", v.chains[i], p.Aside)
		})
	}
}

func drawStepSize(v *view) error {
	s, err := v.load(draws.StepSize)
	if err != nil {
		return err
	}
	v.axes(columnTitles[draws.StepSize], "")
	v.header("chain", "stepsize")
	p := v.panel(chart.Panel{X: chart.Axis{Zero: true}})
	for i, chain := range s.chains {
		size, row, name := sampleOf(chain).quantile(0.5), float64(i), chainName(v.chains[i])
		p.Y.Categories = append(p.Y.Categories, name)
		p.Add(stroke(0, row, size, row, chainStyle(v.chains[i], 1, 0.7)), dot(size, row, chainStyle(v.chains[i], 8, 1)),
			chart.Tip{Row: i, Text: name + ": " + number(size)})
		v.row(strconv.Itoa(v.chains[i]), size)
		v.fact("chain %d has %s", v.chains[i], number(size))
	}
	return nil
}

func drawLogDensity(v *view) error {
	s, err := v.load(draws.LogDensity)
	if err != nil {
		return err
	}
	v.keyChains()
	v.axes("Iteration", "")
	v.header("variable", "chain", "iteration", "value")
	v.fig.PanelHeight = 220
	p := v.panel(chart.Panel{Title: s.label, Variable: s.name})
	v.noteRhat(p, s)
	return v.trace(p, s)
}

func drawAdaptation(v *view) error {
	if !hasWarmup(v.ctx, v.fit) {
		return fmt.Errorf("the warm-up of %q was not saved", v.fit.Name)
	}
	v.Warmup = true
	v.keyChains()
	v.axes("Iteration", "")
	v.header("variable", "chain", "iteration", "value")
	v.fig.Columns, v.fig.PanelHeight = 1, 100
	for _, column := range []string{draws.LogDensity, draws.StepSize, draws.Leapfrogs, draws.AcceptStat} {
		if !v.fit.Has(column) {
			continue
		}
		s, err := v.load(column)
		if err != nil {
			return err
		}
		p := v.panel(chart.Panel{Title: columnTitles[column], Variable: column})
		p.Y.Log = column == draws.StepSize || column == draws.Leapfrogs
		if err := v.trace(p, s); err != nil {
			return err
		}
		values := s.sample()
		if column == draws.LogDensity && len(values) > 0 {
			// The first iterations can lie millions below the rest.
			lo, _, outside := values.window()
			if outside > 0 && lo < values[len(values)-1] {
				p.Y.Min, p.Y.Max = lo, values[len(values)-1]+(values[len(values)-1]-lo)/25
				v.note("The lowest log densities lie below the axis.")
			}
		}
		v.fact("%s has a median of %s", columnTitles[column], number(s.sample().quantile(0.5)))
	}
	return nil
}

func drawSamplerAgainstVariables(v *view) error {
	column := cmp.Or(v.Stat, draws.AcceptStat)
	y, err := v.load(column)
	if err != nil {
		return err
	}
	v.axes("", cmp.Or(columnTitles[column], y.label))
	v.header("variable", "chain", "value", column)
	return v.facets(someVarying, func(p *chart.Panel, s *series) error {
		for i := range s.chains {
			v.rows(v.keysOf(s, i), s.chains[i], y.chains[i])
		}
		v.fact("its correlation with %s is %.2f", s.label, correlation(s, y))
		return v.scatter(p, s, y, nil)
	})
}
