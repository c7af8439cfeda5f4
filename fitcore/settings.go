package fitcore

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// Algorithm is a way to explore a posterior.
type Algorithm string

// The algorithms that a fit can ask for.
const (
	NUTS       Algorithm = "nuts"
	Optimize   Algorithm = "optimize"
	Laplace    Algorithm = "laplace"
	Pathfinder Algorithm = "pathfinder"
	ADVI       Algorithm = "advi"
)

// What else may have made a fit's draws.
const (
	FixedParameters Algorithm = "fixed_param" // a program without parameters
	StaticHMC       Algorithm = "hmc"
)

// Algorithms lists those that a fit can ask for.
func Algorithms() []Algorithm { return []Algorithm{NUTS, Optimize, Laplace, Pathfinder, ADVI} }

// Approximate reports whether the algorithm gives a point or draws from an
// approximation, and not Markov chains, so that R-hat and ESS do not apply.
func (a Algorithm) Approximate() bool { return a != NUTS && slices.Contains(Algorithms(), a) }

// UsualAdaptDelta is the target acceptance rate of a model that asks for no other.
const UsualAdaptDelta = 0.8

// Settings steer the algorithm. Start from [DefaultSettings]: every field is
// taken as it stands, since 0 is a valid seed and a valid length of warm-up.
type Settings struct {
	Algorithm Algorithm `json:"algorithm"`
	Chains    int       `json:"chains"`
	// Warmup and Draws count a chain's iterations; every Thin-th is kept.
	Warmup   int    `json:"warmup"`
	Draws    int    `json:"draws"`
	Thin     int    `json:"thin"`
	Seed     uint64 `json:"seed"`
	MaxDepth int    `json:"max_depth"`
	// AdaptDelta is the target acceptance rate, or 0 for the model's own:
	// [UsualAdaptDelta], or more for a formula with group terms.
	AdaptDelta float64 `json:"adapt_delta"`
	// Plain samples the program as it is written, with Stan's published sampler.
	Plain bool `json:"plain,omitempty"`
	// Cores is how many cores the fit may use, or 0 for all the machine's.
	// It has no effect on the draws.
	Cores int `json:"-"`
}

// DefaultSettings returns 4 chains of 1000 + 1000 iterations of NUTS, with a
// fresh random seed.
func DefaultSettings() Settings {
	return Settings{Algorithm: NUTS, Chains: 4, Warmup: 1000, Draws: 1000, Thin: 1, Seed: rand.Uint64N(1e9), MaxDepth: 10}
}

// Check says what is wrong with the settings, if anything.
func (s Settings) Check() error {
	var problems []error
	within := func(name string, value, least, most int) {
		if value < least || value > most {
			problems = append(problems, fmt.Errorf("%s is %d, but must be from %d to %d", name, value, least, most))
		}
	}
	within("chains", s.Chains, 1, MaxChains)
	within("warmup", s.Warmup, 0, MaxIterations)
	within("draws", s.Draws, 1, MaxIterations)
	within("thin", s.Thin, 1, MaxIterations)
	within("max-depth", s.MaxDepth, 1, sampler.DeepestTree)
	within("cores", s.Cores, 0, 1<<16)
	if !(s.AdaptDelta >= 0 && s.AdaptDelta < 1) {
		problems = append(problems, fmt.Errorf("adapt-delta is %g, but must lie between 0 and 1, such as 0.95", s.AdaptDelta))
	}
	if !slices.Contains(Algorithms(), s.Algorithm) {
		problems = append(problems, fmt.Errorf("there is no algorithm %q: choose from %s", s.Algorithm, strings.Trim(fmt.Sprint(Algorithms()), "[]")))
	}
	if s.Plain && s.Algorithm.Approximate() {
		problems = append(problems, fmt.Errorf("plain chooses a form of nuts, but the algorithm is %s: leave one of them out", s.Algorithm))
	}
	if len(problems) == 0 {
		if kept := s.Chains * s.kept(max(s.Draws, s.Warmup)); kept > MaxDraws {
			return fmt.Errorf("the chains would keep %d draws, and the limit is %d: ask for fewer, or thin them", kept, MaxDraws)
		}
	}
	return errors.Join(problems...)
}

// kept returns how many of a phase's iterations thinning keeps.
func (s Settings) kept(iterations int) int { return (iterations + s.Thin - 1) / s.Thin }

func (s Settings) samplerConfig() sampler.Config {
	return sampler.Config{Warmup: s.Warmup, Draws: s.Draws, AdaptDelta: cmp.Or(s.AdaptDelta, UsualAdaptDelta), MaxDepth: s.MaxDepth, Plain: s.Plain}
}
