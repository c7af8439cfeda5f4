package target

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stats/checks"
)

// MaxFileSize is the most bytes of one input file.
const MaxFileSize = 2 << 30

// File is the content of a file, and the name that messages call it by.
type File struct {
	Name    string `json:"name,omitempty"`
	Content []byte `json:"-"`
}

// Given reports whether there is a file.
func (f File) Given() bool { return f.Name != "" || len(f.Content) > 0 }

// CheckSize refuses a file over [MaxFileSize].
func CheckSize(name string, size int64) error {
	if size > MaxFileSize {
		return fmt.Errorf("%s has %d MB, and the limit is %d MB", name, size>>20, MaxFileSize>>20)
	}
	return nil
}

// Source is the part of a request that determines its model. It reads from a request's JSON.
type Source struct {
	Program      File              `json:"program"`
	Includes     map[string]string `json:"includes"`
	Formula      *Formula          `json:"formula"`
	Data         File              `json:"data"`
	ReleasedData bool              `json:"released_data"`
	Init         File              `json:"init"`
	Truth        File              `json:"truth"`
	Seed         uint64            `json:"-"` // of transformed data
}

// Analyze compiles the program, and tells its prior from its likelihood.
func (r *Source) Analyze() (*checks.Program, error) {
	file, err := source.Decode(r.ProgramName(), r.Program.Content)
	if err != nil {
		return nil, err
	}
	return checks.Compile(file, r.Include(), r.Seed)
}

// Include returns the request's own copies of included files, never the disk's.
func (r *Source) Include() syntax.Include {
	if len(r.Includes) == 0 {
		return nil
	}
	return func(name string) (*source.File, error) {
		text, ok := r.Includes[name]
		if !ok {
			return nil, errors.New("it did not come with the program")
		}
		return &source.File{Name: name, Text: text}, nil
	}
}

// Compile parses and type-checks the program.
func (r *Source) Compile() (*lower.Program, error) {
	if !r.Program.Given() {
		return nil, errors.New("there is no model: give a Stan program, or a table and a formula")
	}
	file, err := source.Decode(r.ProgramName(), r.Program.Content)
	if err != nil {
		return nil, err
	}
	return lower.Compile(file, r.Include())
}

func (r *Source) ProgramName() string { return cmp.Or(r.Program.Name, "model.stan") }
