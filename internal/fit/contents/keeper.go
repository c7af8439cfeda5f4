package contents

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Keeper holds the entries of one fit, in a workspace or in memory.
type Keeper interface {
	// Get returns nil for an entry that is not there.
	Get(ctx context.Context, kind entry.Kind, name string) ([]byte, error)
	Put(ctx context.Context, e entry.Entry) error
	Remove(ctx context.Context, kind entry.Kind, name string) error
	// SameData returns the keepers of the workspace's fits to the very same data, newest first.
	SameData(ctx context.Context) ([]Keeper, error)
	// CheckDraws reads all the stored draws, to find any damage.
	CheckDraws(ctx context.Context) error
	// Lend returns a context under which refits go to the workspace's workers.
	Lend(ctx context.Context) context.Context
}

// The names of a fit's own entries in the entry.
const (
	requestEntry   = "request"
	dataEntry      = "data"
	initEntry      = "init"
	TruthEntry     = "truth"
	VariablesEntry = "variables"
	OnDemandEntry  = "on-demand"
	ProgramEntry   = "program"
)

func files(s *target.Source) map[string]*target.File {
	return map[string]*target.File{ProgramEntry: &s.Program, dataEntry: &s.Data, initEntry: &s.Init, TruthEntry: &s.Truth}
}

// Inputs returns the entries that hold a request, whose files are those of s.
func Inputs(request any, s *target.Source) ([]entry.Entry, error) {
	content, err := json.Marshal(request)
	entries := []entry.Entry{{Kind: entry.Input, Name: requestEntry, Value: content}}
	for name, file := range files(s) {
		if file.Given() {
			err = errors.Join(err, target.CheckSize(file.Name, int64(len(file.Content))))
			entries = append(entries, entry.Entry{Kind: entry.Input, Name: name, Value: file.Content})
		}
	}
	return entries, err
}

// ReadRequest reads what [Inputs] kept into request, and the content of each file that has a place to go.
func (f *Fit) ReadRequest(ctx context.Context, request any, program, data, init, truth *[]byte) error {
	content, err := f.Keeper.Get(ctx, entry.Input, requestEntry)
	if content == nil {
		return cmp.Or(err, fmt.Errorf("the request of fit %q is %w", f.Name, entry.ErrNotFound))
	}
	err = json.Unmarshal(content, request)
	for name, place := range map[string]*[]byte{ProgramEntry: program, dataEntry: data, initEntry: init, TruthEntry: truth} {
		if err == nil && place != nil {
			*place, err = f.Keeper.Get(ctx, entry.Input, name)
		}
	}
	return err
}

// Attach keeps a value with the fit, as JSON, in place of any with that name.
// Attachments, such as notes and pins, follow the fit through renames, the bin
// and bundles. A nil value removes one.
func (f *Fit) Attach(ctx context.Context, name string, value any) error {
	if value == nil {
		return f.Keeper.Remove(ctx, entry.Attachment, name)
	}
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return f.Keeper.Put(ctx, entry.Entry{Kind: entry.Attachment, Name: name, Value: content})
}

// Attachment reads what [Fit.Attach] kept into value, and reports whether there
// was anything. It may have come from someone else's bundle.
func (f *Fit) Attachment(ctx context.Context, name string, value any) (bool, error) {
	content, err := f.Keeper.Get(ctx, entry.Attachment, name)
	if content == nil {
		return false, err
	}
	return true, json.Unmarshal(content, value)
}

// CheckDraws reads all of a stored fit's draws, and returns an error that matches
// [ErrDamaged] if any are damaged. Other methods check only what they read.
func (f *Fit) CheckDraws(ctx context.Context) error {
	whole := f.Layer(0)
	_, err := Memo(whole, "draws checked", func() (bool, error) { return true, f.Keeper.CheckDraws(ctx) })
	return err
}
