package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/storage/store"
)

// BackupReport says what a backup holds: how many Fits, fits InBin and Uploads,
// which fits were Unfinished, and what was Skipped as damaged.
type BackupReport = store.BackupReport

// Backup writes all that the workspace holds as one file, while any process goes
// on using it. A queued or running fit is saved as interrupted, without draws.
// Damage is an error, unless skipDamaged leaves out the fits and uploads that have it.
func (ws *Workspace) Backup(ctx context.Context, w io.Writer, skipDamaged bool) (*BackupReport, error) {
	return ws.store.Backup(ctx, w, skipDamaged)
}

// RestoredFit says what became of one fit of a backup.
type RestoredFit struct {
	Name  string `json:"name"`
	InBin bool   `json:"in_bin,omitempty"`
	// Outcome is "restored"; "renamed" if another fit has its name; "present" if it
	// was there already; or "mended" if it was there, but damaged.
	Outcome string `json:"outcome"`
}

// RestoreBackup adds what a backup holds to the workspace, which may be of either
// kind and need not be empty. It loses nothing that is there. If parts of the
// backup are damaged it restores the rest, and returns those with the error.
func (ws *Workspace) RestoreBackup(ctx context.Context, file ImportFile) ([]RestoredFit, error) {
	if err := ws.ReadOnly(); err != nil {
		return nil, err
	}
	backup, err := store.OpenBackup(file.Content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	present, err := ws.store.All(ctx)
	if err != nil {
		return nil, err
	}
	restored, failures := []RestoredFit{}, []error{}
	for _, saved := range backup.Fits {
		fit, err := ws.restoreFit(ctx, backup, saved, present)
		if err == nil {
			restored = append(restored, fit)
			continue
		}
		failures = append(failures, fmt.Errorf("fit %q was not restored: %w", saved.Name, err))
		if !errors.Is(err, store.ErrBadBackup) {
			return restored, errors.Join(failures...)
		}
	}
	err = ws.store.RestoreUploads(ctx, backup)
	return restored, errors.Join(append(failures, err)...)
}

func (ws *Workspace) restoreFit(ctx context.Context, backup *store.Backup, saved store.SavedFit, present []store.Fit) (RestoredFit, error) {
	_, err := describe(store.Fit{Name: saved.Name, Info: saved.Info, Progress: saved.Progress})
	if err = errors.Join(err, CheckName(saved.Name)); err != nil {
		return RestoredFit{}, fmt.Errorf("%w: %w", store.ErrBadBackup, err)
	}
	if i := slices.IndexFunc(present, func(f store.Fit) bool { return f.ID == saved.ID }); i >= 0 {
		fit := RestoredFit{present[i].Name, present[i].Deleted != 0, "present"}
		mended, err := ws.store.MendFit(ctx, backup, saved, present[i])
		if mended {
			fit.Outcome = "mended"
		}
		return fit, err
	}
	fit := RestoredFit{saved.Name, saved.Deleted != 0, "restored"}
	if _, err := ws.store.ByName(ctx, saved.Name); err == nil && !fit.InBin {
		saved.Name, err = ws.FreeName(ctx, saved.Name)
		if err != nil {
			return fit, err
		}
		fit.Name, fit.Outcome = saved.Name, "renamed"
	}
	return fit, ws.store.RestoreFit(ctx, backup, saved)
}
