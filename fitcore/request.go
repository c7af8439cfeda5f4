package fitcore

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/mixwell/mixwell/internal/fit/target"
)

// Limits on a fit, each far above real use.
const (
	MaxFileSize   = target.MaxFileSize  // bytes of one input file
	MaxChains     = 1024                // chains
	MaxIterations = 100_000_000         // of warm-up, and of sampling, in one chain
	MaxDraws      = 20_000_000          // kept, in all chains together
	MaxVariables  = target.MaxVariables // scalars in one draw
	MaxValues     = 4_000_000_000       // draws times variables, 32 GB
)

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
	if info, err := os.Stat(path); err == nil {
		if err := target.CheckSize(path, info.Size()); err != nil {
			return File{}, err
		}
	}
	content, err := os.ReadFile(path)
	return File{path, content}, err
}

// Given reports whether there is a file.
func (f File) Given() bool { return target.File(f).Given() }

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
	// ReleasedData reads a program's table as stored format 1 did. [workflow.ModelOf] sets it for fits of that format.
	ReleasedData bool `json:"released_data,omitempty"`
	// Init holds initial values and Truth known values of parameters, as Stan JSON.
	Init  File `json:"init,omitzero"`
	Truth File `json:"truth,omitzero"`

	// Settings left wholly zero are [DefaultSettings].
	Settings Settings `json:"settings,omitzero"`
	// RerunOf names the fit that this one repeats with other settings, if any.
	RerunOf string `json:"rerun_of,omitempty"`
	// Lineage is set by a workspace's Version. Like the name, it is not handed on by [Fit.Request].
	Lineage Lineage `json:"-"`
}

// Complete fills in a request's defaults and checks its settings.
func (r *Request) Complete() error {
	if r.Settings == (Settings{}) {
		r.Settings = DefaultSettings()
	}
	return r.Settings.Check()
}

// Details returns what is known of a request's fit before it runs.
func (r *Request) Details() Details {
	d := Details{
		Origin: FromProgram, Format: StoredFormat, Title: cmp.Or(r.Title, filepath.Base(r.source().ProgramName())),
		Formula: r.Formula, Settings: r.Settings, RerunOf: r.RerunOf, Lineage: r.Lineage, Version: Version(),
	}
	if r.Formula != nil {
		d.Origin, d.Title = FromFormula, r.Formula.Text
	}
	if r.Data.Given() {
		digest := sha256.Sum256(r.Data.Content)
		d.DataName, d.DataHash = filepath.Base(cmp.Or(r.Data.Name, "data")), hex.EncodeToString(digest[:])
	}
	return d
}

func (r *Request) source() *target.Source {
	return &target.Source{
		Program: target.File(r.Program), Includes: r.Includes, Formula: (*target.Formula)(r.Formula), Data: target.File(r.Data),
		ReleasedData: r.ReleasedData, Init: target.File(r.Init), Truth: target.File(r.Truth), Seed: r.Settings.Seed,
	}
}
