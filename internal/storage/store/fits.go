package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Status is how far a fit has come.
type Status string

// The states of a fit.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Done        Status = "done"
	Failed      Status = "failed"
	Cancelled   Status = "cancelled"
	Interrupted Status = "interrupted" // its process ended first
)

// Active reports whether the fit is waiting or running.
func (s Status) Active() bool { return s == Queued || s == Running }

// Fit is the record of one fit. Info and Progress are the caller's to interpret.
type Fit struct {
	ID, Name string
	Status   Status
	// Run names the attempt whose draws count. It is empty before the first.
	Run              string
	Created, Deleted int64 // Unix microseconds; Deleted is 0 outside the bin
	Info, Progress   []byte
	// Damage is set if Info and Progress are not as they were written.
	Damage error

	owner    string
	checksum sql.NullInt64
}

// fits returns the fits that meet a condition, having marked those whose
// process has died.
func (s *Store) fits(ctx context.Context, condition string, args ...any) ([]Fit, error) {
	fits, err := collect(ctx, s.db, func(f *Fit) []any {
		return []any{&f.ID, &f.Name, &f.Status, &f.Run, &f.Created, &f.Deleted, &f.Info, &f.Progress, &f.owner, &f.checksum}
	}, `SELECT id, name, status, run, created, deleted, info, progress, owner, checksum FROM fits WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	for i, f := range fits {
		if f.Status == Done && f.checksum.Valid && f.checksum.Int64 != recordChecksum(f.ID, f.Info, f.Progress) {
			fits[i].markDamaged()
		}
		if !f.Status.Active() || f.owner == "" {
			continue
		}
		alive, err := s.Alive(ctx, f.owner)
		if err != nil {
			return nil, err
		}
		_, unrecorded := s.unrecorded.Load(f.Run)
		if alive && (!unrecorded || f.Status != Running) {
			continue
		}
		fits[i].Status = Interrupted
		// On a full disk this fails, and the next reader comes to the same conclusion.
		err = s.change(ctx, `UPDATE fits SET status = 'interrupted'
			WHERE id = $1 AND owner = $2 AND status IN ('queued', 'running')`, f.ID, f.owner)
		if errors.Is(err, entry.ErrNotFound) { // it finished, or was taken up, in the meantime
			return s.fits(ctx, condition, args...)
		}
	}
	return fits, nil
}

// LacksChecksums reports whether the fit is a finished one of format 1 that has got none yet.
func (f *Fit) LacksChecksums() bool { return f.Status == Done && !f.checksum.Valid }

// markDamaged leaves a record that can still be listed.
func (f *Fit) markDamaged() {
	f.Damage, f.Progress = &Damage{Fit: f.Name, Kind: Record, Problem: mismatch}, nil
	if !json.Valid(f.Info) {
		f.Info = []byte("{}")
	}
}

// List returns the fits outside the bin, newest first.
func (s *Store) List(ctx context.Context) ([]Fit, error) {
	return s.fits(ctx, `shelf = 'listed' ORDER BY created DESC, id`)
}

// Bin returns the deleted fits, last deleted first.
func (s *Store) Bin(ctx context.Context) ([]Fit, error) {
	return s.fits(ctx, `shelf = 'bin' ORDER BY deleted DESC, id`)
}

// All returns the fits of the list and of the bin, oldest first.
func (s *Store) All(ctx context.Context) ([]Fit, error) {
	return s.fits(ctx, `shelf <> 'staged' ORDER BY created, id`)
}

// ByName returns the listed fit with this name, or ErrNotFound.
func (s *Store) ByName(ctx context.Context, name string) (Fit, error) {
	return only(s.fits(ctx, `shelf = 'listed' AND name = $1`, name))
}

// ByID returns a fit, listed or not, or ErrNotFound.
func (s *Store) ByID(ctx context.Context, id string) (Fit, error) {
	return only(s.fits(ctx, `id = $1`, id))
}

// Stage records a queued fit that belongs to this process and that nobody
// sees until it is published. It returns the fit's ID.
func (s *Store) Stage(ctx context.Context, info []byte, entries []entry.Entry) (string, error) {
	id := newID()
	return id, s.stage(ctx, Fit{ID: id, Created: time.Now().UnixMicro(), Info: info}, entries)
}

func (s *Store) stage(ctx context.Context, f Fit, entries []entry.Entry) error {
	lease, err := s.Lease(ctx)
	if err == nil {
		err = s.purgeAbandoned(ctx)
	}
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		err := change(ctx, tx, `INSERT INTO fits (id, name, status, shelf, owner, created, info)
			VALUES ($1, '', 'queued', 'staged', $2, $3, $4)
			ON CONFLICT (id) DO UPDATE SET info = excluded.info WHERE fits.owner = excluded.owner AND fits.shelf = 'staged'`, f.ID, lease, f.Created, f.Info)
		for _, e := range entries {
			if err == nil {
				err = put(ctx, tx, f.ID, e)
			}
		}
		return err
	})
}

// moveToBin is the assignment that moves a fit to the bin and stops it.
const moveToBin = `shelf = 'bin', deleted = $1, cancel = 1,
	status = CASE status WHEN 'queued' THEN 'cancelled' ELSE status END`

// Publish lists a fit under a name; so it also renames and restores. Another
// fit of that name goes to the bin if replace is set or if it had failed.
// Otherwise the error is ErrNameTaken.
func (s *Store) Publish(ctx context.Context, id, name string, replace bool) error {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.lockNames(ctx, tx); err != nil {
			return err
		}
		err := execute(ctx, tx, `UPDATE fits SET `+moveToBin+`
			WHERE shelf = 'listed' AND name = $2 AND id <> $3 AND ($4 OR status = 'failed')`,
			time.Now().UnixMicro(), name, id, replace)
		if err != nil {
			return err
		}
		return change(ctx, tx, `UPDATE fits SET shelf = 'listed', name = $1, deleted = 0 WHERE id = $2`, name, id)
	})
	if err != nil {
		// Asking is the one test for a broken unique index that both databases share.
		other, lookup := s.ByName(ctx, name)
		if lookup == nil && other.ID != id && !replace {
			return entry.ErrNameTaken
		}
	}
	return err
}

// Disown leaves a queued fit to whichever worker takes it.
func (s *Store) Disown(ctx context.Context, id string) error {
	return execute(ctx, s.db, `UPDATE fits SET owner = '' WHERE id = $1 AND status = 'queued'`, id)
}

// Requeue makes an unfinished or damaged fit wait again, owned by this process.
// It returns ErrNotFound for a fit that is active, or done and whole, and the
// damage for one whose inputs are damaged.
func (s *Store) Requeue(ctx context.Context, id string) error {
	lease, err := s.Lease(ctx)
	if err != nil {
		return err
	}
	fit, err := s.ByID(ctx, id)
	if err != nil {
		return err
	}
	damage, err := s.Inspect(ctx, fit)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(damage, func(d *Damage) bool { return d.Kind == entry.Input })
	if i >= 0 {
		return damage[i]
	}
	return s.change(ctx, `UPDATE fits SET status = 'queued', owner = $1, cancel = 0, progress = NULL, info = $2
		WHERE id = $3 AND run = $4 AND (status IN ('failed', 'cancelled', 'interrupted') OR status = 'done' AND $5
			OR status = 'queued' AND owner = $1)`,
		lease, fit.Info, id, fit.Run, slices.ContainsFunc(damage, (*Damage).Recomputable))
}

// Cancel stops a queued fit at once, and asks a running one to stop. It does the
// same to those that are to replace it.
func (s *Store) Cancel(ctx context.Context, id string) error {
	return s.change(ctx, `UPDATE fits SET cancel = 1,
		status = CASE WHEN status IN ('queued', 'interrupted') THEN 'cancelled' ELSE status END
		WHERE id = $1 OR `+standsIn(`(SELECT name FROM fits WHERE id = $1 AND shelf = 'listed')`), id)
}

// Delete moves a fit to the bin, and stops it if it is active.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.change(ctx, `UPDATE fits SET `+moveToBin+` WHERE id = $2`, time.Now().UnixMicro(), id)
}

// Purge removes fits for good and frees their space.
func (s *Store) Purge(ctx context.Context, ids ...string) error {
	for _, id := range ids {
		err := s.transact(ctx, func(tx *sql.Tx) error {
			const unlisted = `shelf <> 'listed'`
			if err := discardRun(ctx, tx, id, unlisted); err != nil {
				return err
			}
			return execute(ctx, tx, `DELETE FROM fits WHERE id = $1 AND `+unlisted, id)
		})
		if err != nil {
			return err
		}
	}
	return errors.Join(s.deleteDiscarded(ctx), s.backend.checkpoint(ctx))
}

// EmptyBin purges the deleted fits, and returns how many there were.
func (s *Store) EmptyBin(ctx context.Context) (count int, err error) {
	if s.readOnly != nil {
		return 0, s.readOnly
	}
	ids, err := s.Strings(ctx, `SELECT id FROM fits WHERE shelf = 'bin'`)
	if err != nil {
		return 0, err
	}
	return len(ids), errors.Join(s.Purge(ctx, ids...), s.purgeAbandoned(ctx))
}

// purgeAbandoned removes what killed processes had staged.
func (s *Store) purgeAbandoned(ctx context.Context) error {
	staged, err := s.fits(ctx, `shelf = 'staged'`)
	for i := 0; i < len(staged) && err == nil; i++ {
		var alive bool
		alive, err = s.Alive(ctx, staged[i].owner)
		if err == nil && !alive {
			err = s.Purge(ctx, staged[i].ID)
		}
	}
	return err
}

// StandInName returns the name under which a fit is listed until it succeeds and
// replaces the one called name. It ends in the fit's own ID, so no other fit has
// such a name by chance, and renaming the fit calls the swap off.
func StandInName(name, id string) string { return name + "~" + id }

// Replaces returns the name that the fit takes when it is done, or "".
func (f *Fit) Replaces() string {
	if name, ok := strings.CutSuffix(f.Name, StandInName("", f.ID)); ok {
		return name
	}
	return ""
}

// standsIn returns the condition that a fit waits to take a name, which is SQL.
func standsIn(name string) string {
	return `shelf = 'listed' AND name = ` + name + ` || '~' || id`
}

// Replacements returns the fits that are on their way to a name, newest first.
func (s *Store) Replacements(ctx context.Context, name string) ([]Fit, error) {
	return s.fits(ctx, `status IN ('queued', 'running', 'interrupted') AND `+standsIn("$1")+` ORDER BY created DESC`, name)
}

// lockNames has transactions that pass a name on take turns. SQLite's always do.
func (s *Store) lockNames(ctx context.Context, tx *sql.Tx) error {
	if !s.Postgres() {
		return nil
	}
	return execute(ctx, tx, `SELECT pg_advisory_xact_lock(hashtext('mixwell names ' || current_schema()))`)
}

// takeName gives a finished fit the name that it has waited for, if any. The fit
// of that name goes to the bin, as do those that were queued for it earlier: they
// must not displace a later one by being slower.
func takeName(ctx context.Context, tx *sql.Tx, id string) error {
	fits, err := collect(ctx, tx, func(f *Fit) []any { return []any{&f.ID, &f.Name, &f.Created} },
		`SELECT id, name, created FROM fits WHERE id = $1 AND shelf = 'listed'`, id)
	if err != nil || len(fits) == 0 || fits[0].Replaces() == "" {
		return err
	}
	name := fits[0].Replaces()
	err = execute(ctx, tx, `UPDATE fits SET `+moveToBin+` WHERE shelf = 'listed' AND name = $2 OR `+standsIn("$2")+` AND created < $3`,
		time.Now().UnixMicro(), name, fits[0].Created)
	if err != nil {
		return err
	}
	return change(ctx, tx, `UPDATE fits SET name = $1 WHERE id = $2`, name, id)
}
