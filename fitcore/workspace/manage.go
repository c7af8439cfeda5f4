package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// MaxNameLength is the most characters in a fit's name.
const MaxNameLength = 100

// CheckName says why a fit cannot have a name, if it cannot. A name must be
// usable as one segment of a URL.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case name == "" || name == "." || name == "..":
		return fmt.Errorf("%q cannot be the name of a fit: use some letters or digits", name)
	case length > MaxNameLength:
		return fmt.Errorf("the name has %d characters, and the limit is %d", length, MaxNameLength)
	case strings.ContainsFunc(name, forbiddenInName) || name != strings.TrimSpace(name):
		return fmt.Errorf("%q cannot be the name of a fit: leave out slashes, control characters and spaces at the ends", name)
	}
	return nil
}

func forbiddenInName(r rune) bool {
	return r == '/' || r == '\\' || r == utf8.RuneError || unicode.IsControl(r)
}

// FreeName returns a name that no fit has, made from a file name or any other
// suggestion: cars, else cars-2, cars-3 and so on.
func (ws *Workspace) FreeName(ctx context.Context, suggestion string) (string, error) {
	taken, err := ws.names(ctx)
	stem := nameFrom(suggestion)
	name := stem
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name, err
}

func nameFrom(suggestion string) string {
	stem := suggestion[strings.LastIndexAny(suggestion, `/\`)+1:]
	for slices.Contains([]string{".gz", ".stan", ".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".mixwell"}, strings.ToLower(filepath.Ext(stem))) {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	}
	letters := slices.DeleteFunc([]rune(stem), forbiddenInName)
	return cmp.Or(strings.TrimFunc(string(letters[:min(len(letters), MaxNameLength-10)]),
		func(r rune) bool { return r == '.' || unicode.IsSpace(r) }), "fit")
}

// chooseName returns the name that a new fit will have, and refuses a bad or
// taken one before any work is done.
func (ws *Workspace) chooseName(ctx context.Context, r fitcore.Request, suggestion string) (string, error) {
	if r.Name == "" && r.Replace {
		return nameFrom(suggestion), nil
	}
	if r.Name == "" {
		return ws.FreeName(ctx, suggestion)
	}
	if err := CheckName(r.Name); err != nil {
		return "", err
	}
	other, err := ws.store.ByName(ctx, r.Name)
	if errors.Is(err, fitcore.ErrNotFound) || err == nil && (r.Replace || other.Status == store.Failed) {
		return r.Name, nil
	}
	return "", cmp.Or(err, nameTaken(r.Name))
}

func nameTaken(name string) error {
	return fmt.Errorf("%w: there is a fit called %q; choose another name, or replace it (--replace)", fitcore.ErrNameTaken, name)
}

func (ws *Workspace) publish(ctx context.Context, id, name string, replace bool) error {
	if err := CheckName(name); err != nil {
		return err
	}
	err := ws.store.Publish(ctx, id, name, replace)
	if errors.Is(err, fitcore.ErrNameTaken) {
		return nameTaken(name)
	}
	return err
}

// Rename gives a fit a new name. With replace, a fit that has it goes to the bin.
func (ws *Workspace) Rename(ctx context.Context, name, newName string, replace bool) error {
	record, err := ws.record(ctx, name)
	if err != nil {
		return err
	}
	return ws.relist(ctx, record.ID, newName, replace)
}

// relist is publish for a fit that is not new, to which a failed one does not give way.
func (ws *Workspace) relist(ctx context.Context, id, name string, replace bool) error {
	if err := CheckName(name); err != nil {
		return err
	}
	other, err := ws.store.ByName(ctx, name)
	if err == nil && other.ID != id && !replace {
		return nameTaken(name)
	}
	return ws.publish(ctx, id, name, replace)
}

// Cancel stops a queued or running fit, in whichever process it runs. A running
// one stops within about a second.
func (ws *Workspace) Cancel(ctx context.Context, name string) error {
	record, err := ws.record(ctx, name)
	if err != nil {
		return err
	}
	return ws.store.Cancel(ctx, record.ID)
}

// Delete moves a fit to the bin, and stops it if it is running.
func (ws *Workspace) Delete(ctx context.Context, name string) error {
	record, err := ws.record(ctx, name)
	if err != nil {
		return err
	}
	return ws.store.Delete(ctx, record.ID)
}

// Bin describes the deleted fits, last deleted first.
func (ws *Workspace) Bin(ctx context.Context) ([]fitcore.Info, error) {
	return describeAll(ws.store.Bin(ctx))
}

// Restore takes a fit out of the bin: the one with this ID, or else the last
// deleted with this name. It returns the fit's name, which is newName if that
// is given, and otherwise its old one, numbered if that has been taken since.
func (ws *Workspace) Restore(ctx context.Context, idOrName, newName string) (string, error) {
	bin, err := ws.store.Bin(ctx)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(bin, func(f store.Fit) bool { return f.ID == idOrName || f.Name == idOrName })
	if i < 0 {
		return "", fmt.Errorf("fit %q %w in the bin", idOrName, fitcore.ErrNotFound)
	}
	name := cmp.Or(newName, bin[i].Name)
	if _, err := ws.store.ByName(ctx, name); err == nil && newName == "" {
		name, err = ws.FreeName(ctx, name)
		if err != nil {
			return "", err
		}
	}
	return name, ws.relist(ctx, bin[i].ID, name, false)
}

// EmptyBin removes the deleted fits for good, and returns how many there were.
func (ws *Workspace) EmptyBin(ctx context.Context) (int, error) { return ws.store.EmptyBin(ctx) }

// Upload describes a file kept in the workspace for later fits.
type Upload = store.Upload

// SaveUpload keeps a file in the workspace and returns its ID.
func (ws *Workspace) SaveUpload(ctx context.Context, file fitcore.File) (string, error) {
	if err := target.CheckSize(file.Name, int64(len(file.Content))); err != nil {
		return "", err
	}
	return ws.store.PutUpload(ctx, strings.ReplaceAll(strings.ToValidUTF8(file.Name, "?"), "\x00", "?"), file.Content)
}

// Upload returns a kept file.
func (ws *Workspace) Upload(ctx context.Context, id string) (fitcore.File, error) {
	name, content, err := ws.store.GetUpload(ctx, id)
	if err != nil {
		return fitcore.File{}, fmt.Errorf("uploaded file %q: %w", id, err)
	}
	return fitcore.File{Name: name, Content: content}, nil
}

// Uploads lists the kept files, newest first.
func (ws *Workspace) Uploads(ctx context.Context) ([]Upload, error) { return ws.store.Uploads(ctx) }

// RemoveUpload deletes a kept file. Fits made from it have their own copy.
func (ws *Workspace) RemoveUpload(ctx context.Context, id string) error {
	return ws.store.RemoveUpload(ctx, id)
}
