package fitcore

import (
	"cmp"
	"runtime/debug"
	"time"

	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stats/findings"
)

// Status is how far a fit has come.
type Status string

// Active reports whether the fit is waiting or running.
func (s Status) Active() bool { return s == Queued || s == Running }

// The states of a fit.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Done        Status = "done"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted" // its process ended first
)

// Origin is what a fit was made from.
type Origin string

// The origins of a fit.
const (
	FromProgram Origin = "stan"
	FromFormula Origin = "formula"
	FromImport  Origin = "import"
	FromGo      Origin = "go"
)

// Info describes a fit.
type Info struct {
	// ID stays the same when the fit is renamed or deleted.
	ID      string    `json:"id"`
	Name    string    `json:"name"`
	Status  Status    `json:"status"`
	Created time.Time `json:"created"`
	Deleted time.Time `json:"deleted,omitzero"` // set while the fit is in the bin
	// Replaces is the name that a queued fit takes over if it succeeds.
	Replaces string `json:"replaces,omitempty"`
	Details
	Progress Progress `json:"progress,omitzero"`
}

// StoredFormat is the [Details.Format] of the fits that are made today.
const StoredFormat = 2

// Details is how a fit was made and what happened on the way.
type Details struct {
	Origin Origin `json:"origin"`
	// Format is that of the workspace in which the fit was made, or 0 for format 1. Bundles and backups keep it.
	Format int `json:"format,omitempty"`
	// Title is the formula, or the name of the program or imported file.
	Title   string   `json:"title"`
	Formula *Formula `json:"formula,omitempty"`
	// Priors are all those of a formula model, the defaults too.
	Priors []Prior `json:"priors,omitempty"`
	// Predictors are the columns that a formula's terms use.
	Predictors []string `json:"predictors,omitempty"`
	// DataName is the data file's name, and DataHash its SHA-256.
	DataName string `json:"data_name,omitempty"`
	DataHash string `json:"data_hash,omitempty"`
	// Settings of an imported fit are those that its files state; the rest are zero.
	Settings Settings `json:"settings"`
	RerunOf  string   `json:"rerun_of,omitempty"`
	Lineage  Lineage  `json:"lineage,omitzero"`
	// Version and Kernels, with the seed, determine the draws.
	Version string `json:"version"`
	Kernels string `json:"kernels,omitempty"`

	// Error says why the fit did not finish.
	Error string `json:"error,omitempty"`
	// Notes are remarks on the data, the model or the imported files, and
	// Warnings those on the program, each with its place.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Unfinished marks files imported from a run that had not ended.
	Unfinished bool `json:"unfinished,omitempty"`
	// PriorOnly marks the result of [workflow.Prior].
	PriorOnly bool `json:"prior_only,omitempty"`
	// Rejections counts the proposals that the program rejected, commonest first.
	Rejections []Rejection `json:"rejections,omitempty"`
	// Output is the beginning of what the program printed.
	Output string `json:"output,omitempty"`
	// ParetoK judges approximate draws: above 0.7 they are unreliable.
	ParetoK *Number `json:"pareto_k,omitempty"`
	// Survey is what a look at the density around the draws found, for [Fit.Diagnose].
	Survey findings.Survey `json:"survey,omitzero"`
	// Recentred lists the parameters that were sampled in other coordinates than the program's, by the first chain that did so.
	Recentred []Recentred `json:"recentred,omitempty"`
	// Mirrored marks chains whose kinetic energies were antithetic, which about doubles their E-BFMI.
	Mirrored bool `json:"mirrored,omitempty"`
	// Seconds is the wall time of the whole run.
	Seconds float64 `json:"seconds"`
}

// Lineage places a fit among the versions of a model. It is zero for the first.
type Lineage struct {
	// Series is the ID of the first version, and Parent that of the one that was edited.
	Series string `json:"series"`
	Parent string `json:"parent"`
	Number int    `json:"number"`
	// Changes say in words how it differs from its parent.
	Changes []string `json:"changes,omitempty"`
}

// Series is the same for all the versions of a model.
func (i Info) Series() string { return cmp.Or(i.Lineage.Series, i.ID) }

// Number counts the versions of a model from 1.
func (i Info) Number() int { return max(i.Lineage.Number, 1) }

// Recentred describes a parameter that the sampler moved in other coordinates than the
// program's: its Name, the Line of its prior, whether it WasCentred there, and how
// many of its elements became NonCentred, Partly centred and Centred.
type Recentred = lower.Recentred

// Rejection counts the proposals rejected for one cause at one place.
type Rejection struct {
	Place string `json:"place"` // file:line:column
	Line  int    `json:"line"`
	Cause string `json:"cause"`
	// Detail gives the values at fault in one of them.
	Detail   string `json:"detail,omitempty"`
	Count    int    `json:"count"`
	InWarmup int    `json:"in_warmup"` // how many of them came before sampling began
	// Generated marks rejections in generated quantities, which leave those NaN.
	Generated bool `json:"generated,omitempty"`
}

// Progress is how far the chains of a fit have come. It is empty while the
// model is being prepared.
type Progress struct {
	Chains []ChainProgress `json:"chains"`
}

// ChainProgress is how far one chain has come.
type ChainProgress struct {
	// Iteration is how many of Total are done; both count warm-up.
	Iteration int  `json:"iteration"`
	Total     int  `json:"total"`
	Warmup    bool `json:"warmup"`
	// Divergences counts those among the kept draws.
	Divergences int    `json:"divergences"`
	StepSize    Number `json:"step_size"`
	// Gradients is the number of evaluations, known once the chain has ended.
	Gradients int `json:"gradients"`
	// The seconds that the chain spent on a core, in each phase.
	WarmupSeconds   float64 `json:"warmup_seconds"`
	SamplingSeconds float64 `json:"sampling_seconds"`
}

// Fraction returns the share of all iterations that are done.
func (p Progress) Fraction() float64 {
	done, total := 0, 0
	for _, chain := range p.Chains {
		done, total = done+chain.Iteration, total+chain.Total
	}
	return float64(done) / float64(max(total, 1))
}

const module = "github.com/mixwell/mixwell"

// Version returns the version of mixwell that the Go toolchain recorded: a
// tag, a commit, or "(devel)".
func Version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&build.Main}, build.Deps...) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}

// Ref returns NAME~ID, which a [workspace.Workspace] takes wherever it takes the name of
// a fit. It goes by the ID alone, so a ref follows its fit through a rename and
// never leads to another fit that took the name.
func (i Info) Ref() string { return i.Name + "~" + i.ID }

// CanRerun reports whether the fit has a model that mixwell can run again.
func (d Details) CanRerun() bool { return d.Origin == FromProgram || d.Origin == FromFormula }
