package fitcore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Limits on a fit, each far above real use.
const (
	MaxFileSize   = 2 << 30       // bytes of one input file
	MaxChains     = 1024          // chains
	MaxIterations = 100_000_000   // of warm-up, and of sampling, in one chain
	MaxDraws      = 20_000_000    // kept, in all chains together
	MaxVariables  = 4_000_000     // scalars in one draw
	MaxValues     = 4_000_000_000 // draws times variables, 32 GB
)

func checkVariableCount(count int) error {
	if count > MaxVariables {
		return fmt.Errorf("a draw would have %d variables, and the limit is %d; in a program, make working values local", count, MaxVariables)
	}
	return nil
}

// File is the content of a file, and the name that messages call it by.
type File struct {
	Name    string `json:"name,omitempty"`
	Content []byte `json:"-"`
}

// ReadFile reads a file. An empty path gives the zero File, which stands for none.
func ReadFile(path string) (File, error) {
	if path == "" {
		return File{}, nil
	}
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileSize {
		return File{}, tooLarge(path, info.Size())
	}
	content, err := os.ReadFile(path)
	return File{path, content}, err
}

// Given reports whether there is a file.
func (f File) Given() bool { return f.Name != "" || len(f.Content) > 0 }

func (f File) checkSize() error {
	if len(f.Content) > MaxFileSize {
		return tooLarge(f.Name, int64(len(f.Content)))
	}
	return nil
}

func tooLarge(name string, size int64) error {
	return fmt.Errorf("%s has %d MB, and the limit is %d MB", name, size>>20, MaxFileSize>>20)
}

// Request is everything that a fit is made from. It is kept with the fit.
type Request struct {
	// Name is the fit's name. If empty, one is made from a file's name.
	Name string `json:"-"`
	// Replace moves a fit that has the name to the bin.
	Replace bool `json:"-"`

	// Program is a Stan program. It is not used if Formula is set.
	Program File `json:"program,omitzero"`
	// Title describes a program in lists. By default it is the name of its file.
	Title string `json:"title,omitempty"`
	// Includes holds the text of each file that the program may #include, by the
	// name that it uses. Nothing is read from disk; see [ReadIncludes].
	Includes map[string]string `json:"includes,omitempty"`
	// Formula is a regression model of the table in Data.
	Formula *Formula `json:"formula,omitempty"`
	// Data is a table, or for a program also Stan JSON or an R dump.
	Data File `json:"data,omitzero"`
	// ReleasedData reads a program's table as stored format 1 did. [Fit.Model] sets it for fits of that format.
	ReleasedData bool `json:"released_data,omitempty"`
	// Init holds initial values and Truth known values of parameters, as Stan JSON.
	Init  File `json:"init,omitzero"`
	Truth File `json:"truth,omitzero"`

	// Settings left wholly zero are [DefaultSettings].
	Settings Settings `json:"settings,omitzero"`
	// RerunOf names the fit that this one repeats with other settings, if any.
	RerunOf string `json:"rerun_of,omitempty"`
}

// The names of a fit's own entries in the store.
const (
	requestEntry   = "request"
	dataEntry      = "data"
	truthEntry     = "truth"
	variablesEntry = "variables"
	onDemandEntry  = "on-demand"
	programEntry   = "program"
)

func (r *Request) files() map[string]*File {
	return map[string]*File{programEntry: &r.Program, dataEntry: &r.Data, "init": &r.Init, truthEntry: &r.Truth}
}

func (r *Request) entries() ([]store.Entry, error) {
	content, err := json.Marshal(r)
	entries := []store.Entry{{Kind: store.Input, Name: requestEntry, Value: content}}
	for name, file := range r.files() {
		if file.Given() {
			err = errors.Join(err, file.checkSize())
			entries = append(entries, store.Entry{Kind: store.Input, Name: name, Value: file.Content})
		}
	}
	return entries, err
}

// loadRequest reads a fit's request, but for the content of the files that it is told to skip.
func (ws *Workspace) loadRequest(ctx context.Context, id string, skip ...string) (r Request, err error) {
	content, err := ws.store.Get(ctx, id, store.Input, requestEntry)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(content, &r); err != nil {
		return r, err
	}
	for name, file := range r.files() {
		if slices.Contains(skip, name) {
			continue
		}
		if file.Content, err = ws.optional(ctx, id, store.Input, name); err != nil {
			return r, err
		}
	}
	return r, nil
}

// optional returns the value of an entry, or nil if the fit has none.
func (ws *Workspace) optional(ctx context.Context, id string, kind store.Kind, name string) ([]byte, error) {
	value, err := ws.store.Get(ctx, id, kind, name)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return value, err
}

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
