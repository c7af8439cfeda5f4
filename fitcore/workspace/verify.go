package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/entry"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Verification is what [Workspace.Verify] found.
type Verification struct {
	// OK is set if nothing is damaged.
	OK   bool          `json:"ok"`
	Fits []VerifiedFit `json:"fits"`
	// Damage is that of the database and the uploads.
	Damage []Damage `json:"damage,omitempty"`
	// Strays are files of draws that the database does not know, as when it is an
	// older copy. They are never deleted.
	Strays []string `json:"strays,omitempty"`
}

// VerifiedFit is the state of one fit in storage.
type VerifiedFit struct {
	Name  string `json:"name"`
	ID    string `json:"id"`
	InBin bool   `json:"in_bin,omitempty"`
	// State is "ok", "damaged", or "unchecked" for a fit without checksums in a
	// read-only workspace of format 1.
	State  string   `json:"state"`
	Damage []Damage `json:"damage,omitempty"`
}

// Damage is one stored thing that is no longer as it was written.
type Damage struct {
	Part    string `json:"part"`
	Problem string `json:"problem"`
	Remedy  string `json:"remedy"`
}

const (
	dropRemedy    = "`mixwell verify --drop` removes it, and keeps the rest"
	restoreRemedy = "restore a backup (`mixwell restore FILE`)"
)

// Verify reads all that the workspace holds, the bin too, and checks it against
// its checksums. With drop, it first removes the damaged things that a fit can do
// without: cached results, notes, pins, questions, saved checks and uploads.
func (ws *Workspace) Verify(ctx context.Context, drop bool) (*Verification, error) {
	v := &Verification{Fits: []VerifiedFit{}}
	err := ws.store.InspectDatabase(ctx)
	if errors.Is(err, fitcore.ErrDamaged) {
		v.Damage = append(v.Damage, Damage{"database", err.Error(), "`mixwell backup --skip-damaged FILE` saves what can be read"})
	} else if err != nil {
		return nil, err
	} else if ws.ReadOnly() == nil {
		if err := ws.store.AddChecksums(ctx); err != nil {
			return nil, err
		}
	}
	err = errors.Join(ws.verifyFits(ctx, v, drop), ws.verifyUploads(ctx, v, drop))
	if err == nil {
		v.Strays, err = ws.Strays(ctx)
	}
	// A database that is known to be damaged may keep the rest from being listed.
	if err != nil && (len(v.Damage) == 0 || !errors.Is(StorageFault(err), fitcore.ErrDamaged)) {
		return nil, err
	}
	v.OK = len(v.Damage) == 0 && !slices.ContainsFunc(v.Fits, func(f VerifiedFit) bool { return len(f.Damage) > 0 })
	return v, nil
}

// Strays returns the paths of the files of draws that the database does not know.
func (ws *Workspace) Strays(ctx context.Context) ([]string, error) { return ws.store.Strays(ctx) }

func (ws *Workspace) verifyFits(ctx context.Context, v *Verification, drop bool) error {
	records, err := ws.store.All(ctx)
	if err != nil {
		return err
	}
	for _, record := range records {
		found, err := ws.store.Inspect(ctx, record)
		if err != nil {
			return err
		}
		fit := VerifiedFit{Name: record.Name, ID: record.ID, InBin: record.Deleted != 0, State: "ok"}
		if record.LacksChecksums() {
			fit.State = "unchecked"
		}
		for _, d := range found {
			if drop && dispensable(d) {
				if err := ws.store.Remove(ctx, record.ID, d.Kind, d.Name); err != nil {
					return err
				}
				continue
			}
			fit.State, fit.Damage = "damaged", append(fit.Damage, Damage{d.Part(), d.Problem, remedyFor(record, d, found)})
		}
		v.Fits = append(v.Fits, fit)
	}
	return nil
}

func dispensable(d *store.Damage) bool { return d.Kind == entry.Cache || d.Kind == entry.Attachment }

func remedyFor(record store.Fit, d *store.Damage, all []*store.Damage) string {
	info, _ := describe(record) // a record that cannot be read has no origin
	switch {
	case d.Kind == entry.Cache:
		return "it is computed again when needed; " + dropRemedy
	case d.Kind == entry.Attachment:
		return restoreRemedy + ", or " + dropRemedy
	case record.Deleted != 0:
		return "`mixwell bin --empty` removes it, or " + restoreRemedy
	case info.Origin == fitcore.FromImport:
		return "import it again, or " + restoreRemedy
	case !info.CanRerun() || slices.ContainsFunc(all, func(d *store.Damage) bool { return d.Kind == entry.Input }):
		return "fit it again from its own files, or " + restoreRemedy
	}
	return fmt.Sprintf("`mixwell retry %q` runs it again with the same seed, or %s", record.Name, restoreRemedy)
}

func (ws *Workspace) verifyUploads(ctx context.Context, v *Verification, drop bool) error {
	damaged, err := ws.store.InspectUploads(ctx)
	for _, id := range slices.Sorted(maps.Keys(damaged)) {
		if drop {
			err = errors.Join(err, ws.store.RemoveUpload(ctx, id))
		} else {
			v.Damage = append(v.Damage, Damage{damaged[id].Part(), damaged[id].Problem, "upload it again, or " + dropRemedy})
		}
	}
	return err
}
