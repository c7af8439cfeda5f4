package exchange

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// config holds the settings in the comments at the top of a Stan CSV file.
type config map[string]string

// rstanKeys gives CmdStan's names for the settings that RStan names otherwise.
var rstanKeys = map[string]string{"warmup": "num_warmup", "adapt_delta": "delta", "max_treedepth": "max_depth", "chain_id": "id"}

// mostKeys is several times as many settings as any version writes.
const mostKeys = 500

// add reads a comment. Of keys that repeat the first stands, so "file" is the data's.
func (c config) add(comment string) {
	key, value, ok := strings.Cut(strings.TrimLeft(comment, "#"), "=")
	key = strings.TrimSpace(key)
	key = cmp.Or(rstanKeys[key], key)
	if _, known := c[key]; ok && !known && len(c) < mostKeys {
		c[key] = strings.TrimSpace(strings.TrimSuffix(strings.TrimRight(value, ", \t"), "(Default)"))
	}
}

func (c config) isStan() bool {
	return c["stan_version_major"] != "" || c["num_samples"] != "" || c["method"] != ""
}

func (c config) flag(key string) bool { return c[key] == "1" || strings.EqualFold(c[key], "true") }

// count returns a setting that counts something, or 0.
func (c config) count(key string) int {
	n, err := strconv.ParseUint(c[key], 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func (c config) algorithm() string {
	sampler := strings.ToLower(c["algorithm"] + c["engine"] + c["sampler_t"])
	method := cmp.Or(c[algorithmKey], c["method"])
	switch {
	case method == "variational" || sampler == "meanfield" || sampler == "fullrank":
		return "advi"
	case method == "optimize" || method == "laplace" || method == "pathfinder":
		return method
	case strings.Contains(sampler, "fixed_param"):
		return "fixed_param"
	case strings.Contains(sampler, "nuts"):
		return "nuts"
	case strings.Contains(sampler, "static") || strings.HasPrefix(c["sampler_t"], "HMC"):
		return "hmc"
	}
	return ""
}

func (c config) run() Run {
	r := Run{Model: c["model"], Algorithm: c.algorithm()}
	if seed, err := strconv.ParseUint(c["seed"], 10, 64); err == nil {
		r.Seed = seed
	}
	if r.approximate() {
		return r
	}
	r.Warmup, r.Draws, r.Thin, r.MaxDepth = c.count("num_warmup"), cmp.Or(c.count(plannedKey), c.count("num_samples")), max(c.count("thin"), 1), c.count("max_depth")
	if c["num_samples"] == "" {
		r.Draws = max(c.count("iter")-r.Warmup, 0) // RStan counts both phases together
	}
	if r.Algorithm == "fixed_param" || c[warmupKey] == "0" {
		r.Warmup = 0
	}
	delta, err := strconv.ParseFloat(c["delta"], 64)
	if err == nil && math.Abs(delta) < 1 && r.Algorithm != "fixed_param" {
		r.AdaptDelta = delta
	}
	return r
}

// expected returns how many rows of warm-up and of draws a finished run writes;
// the latter is 0 if the settings do not say.
func (c config) expected() (warmup, draws int) {
	r := c.run()
	switch r.Algorithm {
	case "advi":
		return 0, c.count("output_samples")
	case "laplace":
		return 0, cmp.Or(c.count("draws"), c.count("num_samples"))
	case "optimize", "pathfinder":
		return 0, 0
	}
	kept := func(iterations int) int { return (iterations + r.Thin - 1) / r.Thin }
	if c.flag("save_warmup") {
		warmup = kept(r.Warmup)
	}
	return warmup, kept(r.Draws)
}

// comparedKeys are the settings that the chains of one run share.
var comparedKeys = []string{
	"model", "stan_version_major", "stan_version_minor", "file", "algorithm", "engine", "metric",
	"num_warmup", "num_samples", "iter", "thin", "delta", "max_depth",
}

func (c config) differences(other config) string {
	var found []string
	for _, key := range comparedKeys {
		a, errA := strconv.ParseFloat(c[key], 64)
		b, errB := strconv.ParseFloat(other[key], 64)
		if c[key] != other[key] && (errA != nil || errB != nil || a != b) {
			found = append(found, fmt.Sprintf("%s is %s, not %s", key, cmp.Or(c[key], "unset"), cmp.Or(other[key], "unset")))
		}
	}
	return strings.Join(found, "; ")
}
