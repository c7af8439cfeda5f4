package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// A file of draws is deleted only after the database has recorded its run as
// discarded. One that the database merely does not know may belong to another
// copy of the database, and is left alone.
//
// An older copy may also take a run that has finished since for one that was cut
// short, and discard it unasked. So each finished run leaves a mark outside the
// database, and only a database that saw it finish can delete it.

// discardRun records that the draws of a fit are no longer wanted.
func discardRun(ctx context.Context, tx *sql.Tx, fit, condition string) error {
	return execute(ctx, tx, `INSERT INTO discarded (run, was_done)
		SELECT run, CASE WHEN tile_count IS NULL THEN 0 ELSE 1 END FROM fits
		WHERE id = $1 AND run <> '' AND `+condition+` ON CONFLICT DO NOTHING`, fit)
}

// deleteDiscarded frees the space of the discarded runs.
func (s *Store) deleteDiscarded(ctx context.Context) error {
	type discarded struct {
		run     string
		wasDone bool
	}
	all, err := collect(ctx, s.db, func(d *discarded) []any { return []any{&d.run, &d.wasDone} },
		`SELECT run, was_done <> 0 FROM discarded WHERE run NOT IN (SELECT run FROM fits)`)
	// All the files go first, since forgetting them takes room on a full disk.
	for i := 0; i < len(all) && err == nil; i++ {
		err = s.files.remove(all[i].run, all[i].wasDone)
	}
	for i := 0; i < len(all) && err == nil; i++ {
		err = execute(ctx, s.db, `DELETE FROM discarded WHERE run = $1`, all[i].run)
	}
	if err != nil {
		return fmt.Errorf("free unused draws: %w", err)
	}
	return nil
}

// runFiles is the folder of a SQLite workspace, or nil for PostgreSQL, whose
// draws go with their rows.
type runFiles struct{ *sqliteBackend }

// markDone may fail, as on a full disk, without harm to the fit.
func (f *runFiles) markDone(run string) {
	if f == nil {
		return
	}
	if path, err := f.create(doneFolder, run); err == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}

func (f *runFiles) remove(run string, wasDone bool) error {
	if f == nil {
		return nil
	}
	mark := f.path(doneFolder, run)
	if _, err := os.Stat(mark); err == nil && !wasDone {
		return nil
	}
	return errors.Join(remove(f.path(drawsFolder, run)), remove(mark))
}

// Strays returns the paths of the files of draws that the database does not know.
func (s *Store) Strays(ctx context.Context) (paths []string, err error) {
	if s.files == nil {
		return nil, nil
	}
	// The files come first: a run is recorded before its file is made.
	files, err := drawFiles(s.files.folder)
	if err != nil {
		return nil, err
	}
	known, err := s.Strings(ctx, `SELECT run FROM fits UNION SELECT run FROM discarded`)
	if err != nil {
		return nil, err
	}
	slices.Sort(known)
	for _, run := range files {
		_, found := slices.BinarySearch(known, run)
		if found {
			continue
		}
		path := s.files.path(drawsFolder, run)
		if _, err := os.Stat(path); err == nil { // and so not swept meanwhile
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// refuseOrphans refuses a folder that has draws and no database, since a new
// database would hide the loss and stand in the way of the old one.
func refuseOrphans(folder string, hasDatabase func() bool) error {
	if hasDatabase() {
		return nil
	}
	files, err := drawFiles(folder)
	if err != nil || len(files) == 0 || hasDatabase() { // another process may just have made both
		return err
	}
	return &explainedError{fmt.Sprintf("its database %s is missing or empty, yet its folder %s holds the draws of fits (%d in all). Nothing was changed. "+
		"Put the database back; or, to restore a backup or start afresh, move that folder away or choose another --workspace",
		databaseFile, drawsFolder, len(files)), []error{entry.ErrDamaged}}
}
