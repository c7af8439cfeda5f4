package plots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/present"
)

// view is a sheet that shows one fit, less its hidden chains.
type view struct {
	*sheet
	fit    *fitcore.Fit
	chains []int // the numbers of the shown chains, from 1

	// masks returns the divergent and the brushed draws. Each is nil if the
	// fit has no such column, or the options no brush.
	masks func() (marks, error)
	// only, if set, limits the variables that chosen returns.
	only func(name string) bool
	// factors, if set, multiply the draws of the variables that they name.
	factors map[string]float64
	// observedLabel names the data, once loadChecks has found them.
	observedLabel string
}

type marks struct{ divergent, brushed mask }

const iterationToken = "iteration:"

func (s *sheet) drawFit(fit *fitcore.Fit) error {
	// A page gives all its figures one query, so each drops what is not for it.
	if !s.kind.Reads(fromOption.Key) {
		s.From, s.To = nil, nil
	}
	s.Warmup = s.Warmup && s.kind.Reads(warmupOption.Key)
	if s.kind.Reads(fromOption.Key) && fit.Length() == 0 && fit.WarmupLength() > 0 {
		s.Warmup = true // all that a running fit has so far
	} else if err := contents.Of(fit).NeedDraws(); err != nil {
		return err
	}
	fit, err := s.checked(fit)
	if err != nil {
		return err
	}
	v, err := s.view(fit)
	if err != nil {
		return err
	}
	if err := v.resolveTransforms(); err != nil {
		return err
	}
	if s.Warmup && fit.WarmupLength() == 0 {
		s.note("The warm-up was not saved.")
	}
	return s.kind.draw(v)
}

// Shown returns the fit without the chains that the options hide.
func (o *Options) Shown(fit *fitcore.Fit) (*fitcore.Fit, error) {
	for _, chain := range o.Hidden {
		if !slices.Contains(fit.Whole().ChainIDs(), chain-1) {
			return nil, fmt.Errorf("there is no chain %d to hide: %q has %s", chain, fit.Name, present.Count(fit.Whole().Chains(), "chain"))
		}
	}
	kept := slices.DeleteFunc(slices.Clone(fit.ChainIDs()), func(id int) bool { return slices.Contains(o.Hidden, id+1) })
	switch len(kept) {
	case fit.Chains():
		return fit, nil
	case 0:
		return nil, errors.New("every chain is hidden: show at least one")
	}
	return fit.KeepChains(kept)
}

func (s *sheet) view(fit *fitcore.Fit) (*view, error) {
	fit, err := s.Shown(fit)
	if err != nil {
		return nil, err
	}
	if fit.Chains() < fit.Whole().Chains() {
		s.note("Showing %d of %d chains.", fit.Chains(), fit.Whole().Chains())
	}
	s.note("%s", fit.Caveat())
	v := &view{sheet: s, fit: fit, chains: lists.Map(fit.ChainIDs(), func(id int) int { return id + 1 })}
	v.masks = sync.OnceValues(v.loadMasks)
	return v, nil
}

func hasChains(_ context.Context, fit *fitcore.Fit) bool {
	return !fit.Settings.Algorithm.Approximate()
}

func hasSeveralChains(ctx context.Context, fit *fitcore.Fit) bool {
	return hasChains(ctx, fit) && fit.Chains() > 1
}

func hasWarmup(_ context.Context, fit *fitcore.Fit) bool {
	return fit.WarmupLength() > 0 && fit.Has(draws.LogDensity)
}

func hasColumn(name string) func(context.Context, *fitcore.Fit) bool {
	return func(ctx context.Context, fit *fitcore.Fit) bool { return hasChains(ctx, fit) && fit.Has(name) }
}

func hasTruth(ctx context.Context, fit *fitcore.Fit) bool {
	truth, err := workflow.TruthOf(ctx, fit)
	return err == nil && len(truth) > 0
}

// paging says how many variables one figure shows.
type paging struct {
	least, usual int // of those chosen by default: the main ones, within these limits
	most         int // of those that the user named
}

var (
	facetPages = paging{least: 12, usual: 20, most: 60}
	rowPages   = paging{least: 12, usual: 40, most: 200}
)

// MainFirst orders variables for a default view: scalars and short arrays of
// parameters, then those of other blocks, then the long arrays, which are
// group effects or pointwise quantities. It also counts the short ones.
func MainFirst(variables []fitcore.Variable) (ordered []fitcore.Variable, main int) {
	const longestMain = 20
	sizes, lastParameter := map[string]int{}, 0
	for i, variable := range variables {
		sizes[variable.Base]++
		if variable.Block == fitcore.Parameter {
			lastParameter = i
		}
	}
	var tiers [4][]fitcore.Variable
	for i, variable := range variables {
		tier := 0
		// A transformed parameter precedes a parameter only where its program asks to show it first.
		shownFirst := variable.Block == fitcore.Transformed && i < lastParameter
		if variable.Block != fitcore.Parameter && !shownFirst {
			tier++
		}
		if sizes[variable.Base] > longestMain {
			tier += 2
		}
		tiers[tier] = append(tiers[tier], variable)
	}
	// The scalars of a fit whose short arrays fill a page must not fall off it.
	if len(tiers[0]) > facetPages.usual {
		slices.SortStableFunc(tiers[0], func(a, b fitcore.Variable) int { return sizes[a.Base] - sizes[b.Base] })
	}
	return slices.Concat(tiers[:]...), len(tiers[0]) + len(tiers[1])
}

// DefaultOrder is MainFirst of the fit's parameters, worked out once. The slice is shared.
func DefaultOrder(fit *fitcore.Fit) (ordered []fitcore.Variable, main int) {
	type ordering struct {
		variables []fitcore.Variable
		main      int
	}
	o, _ := contents.Memo(fit.Whole(), "default order", func() (o ordering, never error) {
		o.variables, o.main = MainFirst(fit.Parameters())
		return o, nil
	})
	return slices.Clip(o.variables), o.main
}

// pageOfVariables returns the variables that the options choose, one page of them.
func (v *view) pageOfVariables(pages paging) ([]fitcore.Variable, error) {
	const mostLines = 960
	all, main := DefaultOrder(v.fit)
	var err error
	size := min(max(main, pages.least), pages.usual)
	if len(v.Variables) > 0 {
		size = pages.most
		if v.kind.Group == Mixing { // where each chain has a line in each panel
			size = min(size, max(mostLines/len(v.chains), pages.least))
		}
		all, err = v.fit.Select(v.Variables...)
	} else if len(all) <= pages.usual {
		size = pages.usual
	}
	if err != nil {
		return nil, err
	}
	if v.only != nil {
		all = slices.DeleteFunc(slices.Clone(all), func(variable fitcore.Variable) bool { return !v.only(variable.Name) })
	}
	if len(all) == 0 {
		return nil, errors.New("none of the chosen variables can be shown in it: choose others")
	}
	return pageOf(v.sheet, all, size, "variable"), nil
}

// chosen loads one page of the variables that the options choose.
func (v *view) chosen(pages paging) ([]*series, error) {
	variables, err := v.pageOfVariables(pages)
	if err != nil {
		return nil, err
	}
	chosen := make([]*series, len(variables))
	return chosen, v.fit.Each(v.ctx, variables, func(i int, chains [][]float64) (err error) {
		chosen[i], err = v.series(variables[i].Name, v.transformOf(variables[i].Name), chains)
		if err == nil {
			chosen[i].sample() // sorted here, where it happens in parallel
		}
		return err
	})
}

// resolveTransforms replaces each pattern by the names that it selects, and refuses one that selects none.
func (v *view) resolveTransforms() error {
	if !v.kind.Reads(transformOption.Key) {
		return nil
	}
	resolved := maps.Clone(v.Transforms)
	for _, pattern := range slices.Sorted(maps.Keys(v.Transforms)) {
		if v.fit.Has(pattern) {
			continue
		}
		if pattern == "" {
			return fmt.Errorf("say which variable to transform, as in %s:tau", v.Transforms[pattern])
		}
		variables, err := v.fit.Select(pattern)
		if err != nil {
			return fmt.Errorf("the transformation: %w", err)
		}
		for _, variable := range variables {
			resolved[variable.Name] = cmp.Or(resolved[variable.Name], v.Transforms[pattern])
		}
	}
	v.Transforms = resolved
	return nil
}

func (v *view) transformOf(name string) string {
	base, _ := draws.Split(name)
	return cmp.Or(v.Transforms[name], v.Transforms[base])
}

// load returns the series of one variable, by its whole name.
func (v *view) load(name string) (*series, error) { return v.loadAs(name, v.transformOf(name)) }

func (v *view) loadAs(name, transform string) (*series, error) {
	if _, ok := v.fit.Variable(name); !ok && strings.HasSuffix(name, "__") {
		return nil, fmt.Errorf("%q has no column %s, which Hamiltonian Monte Carlo records", v.fit.Name, name)
	}
	chains, err := v.fit.Draws(v.ctx, name)
	if err != nil {
		return nil, err
	}
	return v.series(name, transform, chains)
}

// series applies the options to a variable's draws, which it takes over.
func (v *view) series(name, transform string, chains [][]float64) (s *series, err error) {
	s = &series{name: name, title: name, label: v.Label(name), token: transform + ":" + name, chains: chains, first: 1}
	s.transform, err = transformNamed(transform)
	if err != nil {
		return nil, err
	}
	if v.Warmup && v.fit.WarmupLength() > 0 {
		if err := v.prependWarmup(s); err != nil {
			return nil, err
		}
	}
	if s.transform != nil {
		s.title, s.label = transform+"("+s.title+")", transform+"("+s.label+")"
	} else if factor, ok := v.factors[name]; ok {
		s.transform = func(x float64) float64 { return factor * x }
	}
	if s.transform != nil {
		s.chains = lists.Map(s.chains, func(chain []float64) []float64 { return lists.Map(chain, s.transform) })
	}
	s.uncut = s.sampled()
	return s, v.cutToIterations(s)
}

// prependWarmup pads with NaN where there is none, so that all series line up.
func (v *view) prependWarmup(s *series) error {
	warmup, err := v.fit.Warmup(v.ctx, s.name)
	if err != nil {
		return err
	}
	s.lacksWarmup = len(warmup) == 0
	length := v.fit.WarmupLength()
	s.first = 1 - length
	for i, chain := range s.chains {
		whole := append(slices.Repeat([]float64{math.NaN()}, length), chain...)
		if i < len(warmup) {
			copy(whole, warmup[i])
		}
		s.chains[i] = whole
	}
	return nil
}

func (v *view) cutToIterations(s *series) error {
	last := s.first + len(s.chains[0]) - 1
	from, to := s.first, last
	if v.From != nil {
		from = max(from, *v.From)
	}
	if v.To != nil {
		to = min(to, *v.To)
	}
	if from > to {
		return fmt.Errorf("no draw lies in the chosen iterations: they run from %d to %d", s.first, last)
	}
	for i, chain := range s.chains {
		s.chains[i] = chain[from-s.first : to-s.first+1]
	}
	s.first = from
	return nil
}

func (v *view) loadMasks() (m marks, err error) {
	if v.fit.Has(draws.Divergent) {
		s, err := v.loadAs(draws.Divergent, "")
		if err != nil {
			return m, err
		}
		// Divergences during warm-up are how the step size is found, and no fault.
		m.divergent = maskOf(s.chains, func(chain, draw int) bool { return s.first+draw > 0 && s.chains[chain][draw] > 0 })
	}
	for _, brush := range v.Brushes {
		values, err := v.brushValues(brush.By)
		if err != nil {
			return m, fmt.Errorf("the selection of draws: %w", err)
		}
		earlier := m.brushed
		m.brushed = maskOf(values, func(chain, draw int) bool {
			return (earlier == nil || earlier[chain][draw]) && values[chain][draw] >= brush.Low && values[chain][draw] <= brush.High
		})
	}
	return m, nil
}

func (v *view) brushValues(token string) ([][]float64, error) {
	transform, name, _ := strings.Cut(token, ":")
	if token == iterationToken {
		transform, name = "", contents.Of(v.fit).Stored()[0].Name
	}
	s, err := v.loadAs(name, transform)
	if err != nil {
		return nil, err
	}
	if token == iterationToken {
		return s.iterations(), nil
	}
	return s.chains, nil
}

// facets draws a panel for each chosen variable, or explains why it cannot.
func (v *view) facets(drawable func(*series) bool, draw func(*chart.Panel, *series) error) error {
	chosen, err := v.chosen(facetPages)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		p := v.panel(chart.Panel{Title: s.label, Variable: s.name})
		if !drawable(s) {
			v.explain(p, s)
			continue
		}
		if err := cmp.Or(v.ctx.Err(), draw(p, s)); err != nil {
			return err
		}
		v.noteNonFinite(s)
	}
	return nil
}

// explain fills a panel with the reason why its variable has no plot.
func (v *view) explain(p *chart.Panel, s *series) {
	switch values, bad := s.sample(), s.nonFinite(); {
	case len(values) == 0:
		p.Message = "No draw is a finite number."
	case bad > 0:
		p.Message = fmt.Sprintf("Not finite in %s.", present.Count(bad, "draw"))
	case len(values) == 1:
		p.Message = "One value: " + chart.Number(values[0], 6) + "."
	default:
		p.Message = "Constant at " + chart.Number(values[0], 6) + "."
	}
	v.fact("%s: %s", s.label, strings.TrimSuffix(p.Message, "."))
}

func (v *view) noteNonFinite(s *series) {
	const mostNotes = 5
	n := s.nonFinite()
	if n > 0 && len(v.fig.Notes) < mostNotes {
		v.note("Left out as not finite: %s of %s.", present.Count(n, "draw"), s.label)
	} else if n > 0 {
		v.note("Other variables have draws that are not finite, too.")
	}
}
