package exchange

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// indexColumns names the columns that place a draw, for each tool that writes
// them, in any case. The first set of which a table has a member is the one that it uses.
var indexColumns = []struct{ chain, iteration, other string }{
	{".chain", ".iteration", ".draw"}, // posterior
	{"chain__", "iter__", "draw__"},   // CmdStanPy
	{"chain", "draw", "iteration"},    // ArviZ, Turing
}

// columnPlan says what the columns of a table of draws are.
type columnPlan struct {
	// chain and iteration are positions in the table, or -1.
	chain, iteration int
	// sources has the position of each variable.
	sources   []int
	variables []draws.Variable
	notes     []string
	// joined means that the table also holds ArviZ groups such as the prior. Where
	// those have more draws than the posterior, they add rows that are no draws of it.
	joined bool
}

func planColumns(names []string) (*columnPlan, error) {
	p := &columnPlan{chain: -1, iteration: -1}
	find := func(wanted string) int {
		return slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
	}
	skipped := []int{find(""), find("Unnamed: 0")} // row names, from R and from pandas
	for _, set := range indexColumns {
		chain, iteration, other := find(set.chain), find(set.iteration), find(set.other)
		if set.chain == "chain" && max(iteration, other) < 0 {
			other = find("iter") // coda's as.matrix
		}
		// Without a chain beside it, a plain word such as draw may be a variable.
		if chain >= 0 || set.chain == ".chain" && max(iteration, other) >= 0 {
			p.chain, p.iteration = chain, iteration
			if iteration < 0 {
				p.iteration = other
			}
			skipped = append(skipped, chain, iteration, other)
			break
		}
	}
	if slices.Contains(names, ".log_weight") {
		return nil, errors.New("the draws are weighted (.log_weight): resample them first, with posterior::resample_draws")
	}
	// CmdStan's own columns, in a file that has lost its comments.
	stanStyle := p.chain < 0 && len(names) > 0 && names[0] == draws.LogDensity
	var arviz arvizNames
	for i, name := range names {
		if slices.Contains(skipped, i) {
			continue
		}
		v, keep := Variable(name), true
		parts := pythonTuple(name)
		if stanStyle {
			v = stanVariable(name)
		} else if parts != nil {
			v, keep = arviz.variable(parts)
		}
		if keep {
			p.sources, p.variables = append(p.sources, i), append(p.variables, v)
		}
	}
	p.joined = slices.ContainsFunc(arviz.leftOut, arvizGroup().MatchString)
	if len(arviz.leftOut) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("These parts of the ArviZ table were left out: %s.", table.Quote(arviz.leftOut)))
	}
	if len(p.variables) == 0 {
		return nil, errors.New("it has no columns of draws")
	}
	return p, nil
}

var tupleItem = lazy.Regexp(`'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|np\.\w+\(([^')]*)\)|np\.str_\(|([^\s,()]+)`)

// pythonTuple returns the items of a name such as ('posterior', 'theta[0]', 'Choate').
func pythonTuple(name string) (items []string) {
	if !strings.HasPrefix(name, "('") || !strings.HasSuffix(name, ")") {
		return nil
	}
	for _, match := range tupleItem().FindAllStringSubmatch(name, -1) {
		if match[0] != "np.str_(" {
			items = append(items, strings.Join(match[1:], ""))
		}
	}
	return items
}

// arvizStatistics gives CmdStan's names for ArviZ's and PyMC's sampler statistics.
var arvizStatistics = map[string]string{
	"lp": draws.LogDensity, "energy": draws.Energy, "diverging": draws.Divergent, "step_size": draws.StepSize,
	"acceptance_rate": draws.AcceptStat, "mean_tree_accept": draws.AcceptStat,
	"tree_depth": draws.TreeDepth, "depth": draws.TreeDepth, "n_steps": draws.Leapfrogs, "tree_size": draws.Leapfrogs,
}

var arvizGroup = lazy.Regexp(`^(warmup_|unconstrained_)?(posterior|prior|sample_stats|sample_stats_prior|log_likelihood|log_prior|(posterior|prior)_predictive|predictions)$`)

// arvizNames names the columns that InferenceData.to_dataframe writes.
type arvizNames struct {
	observations int
	statistics   []string
	leftOut      []string
}

func (a *arvizNames) variable(parts []string) (v draws.Variable, keep bool) {
	group := "posterior"
	if len(parts) > 1 && arvizGroup().MatchString(parts[0]) {
		group, parts = parts[0], parts[1:]
	}
	// A name has its indices unless the table was written with labels alone.
	name := parts[0]
	_, indices := draws.Split(name)
	if indices == nil && len(parts) > 1 {
		name += "[" + strings.Join(parts[1:], ",") + "]"
	}
	switch group {
	case "posterior":
		return Variable(name), true
	case "log_likelihood":
		a.observations++
		return draws.NewVariable(draws.Element("log_lik", a.observations), draws.Generated), true
	case "posterior_predictive":
		base, _ := draws.Split(name)
		return draws.NewVariable(strings.TrimSuffix(base, "_rep")+"_rep"+name[len(base):], draws.Generated), true
	case "sample_stats":
		known := arvizStatistics[name]
		if known != "" && !slices.Contains(a.statistics, known) {
			a.statistics = append(a.statistics, known)
			return Variable(known), true
		}
		group = name
	}
	if !slices.Contains(a.leftOut, group) {
		a.leftOut = append(a.leftOut, group)
	}
	return v, false
}
