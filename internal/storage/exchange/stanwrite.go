package exchange

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"net/url"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// WriteStanCSV writes one chain as CmdStan would, with every digit and no warm-up.
func WriteStanCSV(w io.Writer, s Source, chain int) error {
	// Readers take the sampler's columns to come first, beginning with lp__.
	order := lists.Indices(len(s.Names))
	rank := func(i int) int {
		return slices.Index([]bool{s.Names[i] == draws.LogDensity, strings.HasSuffix(s.Names[i], "__"), true}, true)
	}
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	names := table.Pick(s.Names, order)
	columns := toStanNames(names)
	if names[0] != draws.LogDensity {
		columns = slices.Insert(columns, 0, draws.LogDensity)
	}
	out := bufio.NewWriter(w)
	fmt.Fprint(out, s.stanHeader(chain), exactNames(names, columns), strings.Join(columns, ","), "\n")
	lines, cells := textRows(out, appendStanNumber), make([]float64, len(columns))
	write := func(row []float64) error {
		for i, at := range order {
			cells[len(columns)-len(order)+i] = row[at]
		}
		return lines.add(cells)
	}
	var err error
	if s.Algorithm == "advi" {
		fmt.Fprint(out, "# Stepsize adaptation complete.\n# eta = nan\n")
		err = s.meanRow(chain, write)
	}
	adapted := s.approximate() || s.Algorithm == "fixed_param"
	if err == nil {
		err = s.Rows(chain, func(row []float64) error {
			if !adapted {
				fmt.Fprint(out, s.adaptation(row))
				adapted = true
			}
			return write(row)
		})
	}
	if err == nil {
		err = lines.flush()
	}
	if err != nil {
		return err
	}
	fmt.Fprint(out, "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                0 seconds (Sampling)\n#                0 seconds (Total)\n# \n")
	return out.Flush()
}

// meanRow visits the mean of the draws, which is the first row of a variational file.
func (s Source) meanRow(chain int, visit func(row []float64) error) error {
	mean := make([]float64, len(s.Names))
	err := s.Rows(chain, func(row []float64) error {
		floats.AddScaled(mean, 1/float64(s.Lengths[chain]), row)
		return nil
	})
	if err != nil {
		return err
	}
	return visit(mean)
}

// adaptation is the comment that readers look for before a sampler's first draw. A fit does not keep its metric.
func (s Source) adaptation(first []float64) string {
	stepSize := math.NaN()
	at := slices.Index(s.Names, draws.StepSize)
	if at >= 0 {
		stepSize = first[at]
	}
	return fmt.Sprintf("# %s\n# Step size = %s\n# Diagonal elements of inverse mass matrix:\n# nan\n", warmupComment, appendStanNumber(nil, stepSize))
}

// exactNames returns the comment that restores the names, if the columns do not.
func exactNames(names, columns []string) string {
	if slices.EqualFunc(names, columns, func(name, column string) bool { return stanVariable(column).Name == name }) {
		return ""
	}
	return "# " + namesKey + " = " + strings.Join(lists.Map(names, url.QueryEscape), " ") + "\n"
}

func appendStanNumber(text []byte, x float64) []byte {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return append(text, strings.ToLower(draws.Number(x).String())...)
	}
	return draws.AppendNumber(text, x)
}

func (s Source) stanHeader(chain int) string {
	length, thin := slices.Max(s.Lengths), max(s.Thin, 1)
	iterations := length * thin
	if s.Draws > iterations-thin && s.Draws < iterations {
		iterations = s.Draws
	}
	lines := []string{"stan_version_major = 2", "stan_version_minor = 39", "stan_version_patch = 0", "model = " + toStanNames([]string{s.Model})[0]}
	add := func(format string, args ...any) {
		lines = append(lines, strings.Split(fmt.Sprintf(format, args...), "|")...)
	}
	switch s.Algorithm {
	case "advi": // CmdStanPy needs settings that a fit does not have, so these are CmdStan's defaults.
		add("method = variational|  variational|    algorithm = meanfield|    iter = 10000|    grad_samples = 1|    elbo_samples = 100")
		add("    eta = 1|    tol_rel_obj = 0.01|    eval_elbo = 100|    output_samples = %d", length)
	case "optimize":
		add("method = optimize|  optimize|    algorithm = lbfgs|    jacobian = 0|    save_iterations = 0")
	case "pathfinder":
		add("method = pathfinder|  pathfinder|    num_paths = 1|    num_draws = %d", length)
	case "laplace": // CmdStanPy opens method = laplace only if the file of its mode is at the path that it names.
		add("%s = laplace|method = sample|  sample|    num_samples = %d|    num_warmup = 1|    save_warmup = 0|    thin = 1|    algorithm = fixed_param", algorithmKey, length)
	default:
		if s.Draws > iterations {
			add("%s = %d", plannedKey, s.Draws)
		}
		if s.Warmup == 0 { // which CmdStanPy refuses
			add("%s = 0", warmupKey)
		}
		add("method = sample|  sample|    num_samples = %d|    num_warmup = %d|    save_warmup = 0|    thin = %d", iterations, max(s.Warmup, 1), thin)
		add("    adapt|      engaged = 1|      delta = %g", s.AdaptDelta)
		switch cmp.Or(s.Algorithm, "nuts") {
		case "fixed_param":
			add("    algorithm = fixed_param")
		case "hmc":
			add("    algorithm = hmc|      hmc|        engine = static|        metric = diag_e")
		default:
			add("    algorithm = hmc|      hmc|        engine = nuts|          nuts|            max_depth = %d|        metric = diag_e", s.MaxDepth)
		}
	}
	add("id = %d|random|  seed = %d|output|  sig_figs = 17", chain+1, s.Seed)
	return "# " + strings.Join(lines, "\n# ") + "\n"
}
