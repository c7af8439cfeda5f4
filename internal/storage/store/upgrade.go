package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Version is the format of the workspaces that this build writes: the number
// of its last migration.
const Version = 2

// version reads goose's table directly, because goose would create it.
func (s *Store) version(ctx context.Context) (int, error) {
	found, err := s.backend.hasTable(ctx, goose.DefaultTablename)
	if err != nil || !found {
		return 0, err
	}
	version, err := only(collect(ctx, s.db, single[int], `SELECT coalesce(max(version_id), 0) FROM `+goose.DefaultTablename))
	if version > Version {
		err = fmt.Errorf("%w (format %d; this one reads up to %d): upgrade mixwell to open it", ErrTooNew, version, Version)
	}
	return version, err
}

func (s *Store) upgrade(ctx context.Context) error {
	version, err := s.version(ctx)
	if err != nil || version == Version {
		return err
	}
	if s.files != nil {
		err := refuseOrphans(s.files.folder, func() bool {
			version, err := s.version(ctx)
			return version > 0 || err != nil
		})
		if err != nil {
			return err
		}
	}
	migrated := false
	err = s.Exclusively(ctx, func() error {
		return s.backend.migrate(ctx, func() (err error) {
			migrated, err = s.applyMigrations(ctx)
			return err
		})
	})
	if err != nil || !migrated || version == 0 {
		return err
	}
	// A server of the old format that still runs would change values and not their
	// checksums. The workspace is usable without them, and verifying adds them.
	if workers, err := s.Workers(ctx); err == nil && workers == 0 {
		_ = s.AddChecksums(ctx)
	}
	return nil
}

func (s *Store) applyMigrations(ctx context.Context) (applied bool, err error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return false, err
	}
	provider, err := goose.NewProvider(s.backend.dialect(), s.DB(), files)
	if err != nil {
		return false, err
	}
	results, err := provider.Up(ctx)
	return len(results) > 0, err
}

// AddChecksums gives checksums to what format 1 stored without, taking it as it
// is now. What cannot be read stays without.
func (s *Store) AddChecksums(ctx context.Context) error {
	fits, err := s.fits(ctx, `checksum IS NULL AND status NOT IN ('queued', 'running')`)
	if err != nil {
		return err
	}
	for _, fit := range fits {
		err := Explain(s.addFitChecksums(ctx, fit))
		if err != nil && !errors.Is(err, entry.ErrDamaged) && !errors.Is(err, entry.ErrNotFound) {
			return err
		}
	}
	return nil
}

func (s *Store) addFitChecksums(ctx context.Context, fit Fit) error {
	if err := s.addEntryChecksums(ctx, fit.ID); err != nil {
		return err
	}
	count := 0
	for _, phase := range phases {
		tiles, err := s.Tiles(ctx, fit.Run, phase, 0)
		if err == nil {
			err = tiles.addChecksums(ctx)
		}
		if err != nil {
			return err
		}
		count += len(tiles.tiles)
	}
	return s.change(ctx, `UPDATE fits SET checksum = $1, tile_count = $2, entry_count = `+entryCount+`
		WHERE id = $3 AND run = $4 AND status = 'done' AND info = $5`,
		recordChecksum(fit.ID, fit.Info, fit.Progress), count, fit.ID, fit.Run, fit.Info)
}

func (s *Store) addEntryChecksums(ctx context.Context, fit string) error {
	type piece struct {
		entry.Entry
		number, size int
	}
	for {
		// A few at a time, since each may be large.
		pieces, err := collect(ctx, s.db, func(p *piece) []any { return []any{&p.Kind, &p.Name, &p.number, &p.size, &p.Value} },
			`SELECT kind, name, piece, size, value FROM entries WHERE fit = $1 AND checksum IS NULL LIMIT 16`, fit)
		if err != nil || len(pieces) == 0 {
			return err
		}
		for _, p := range pieces {
			err := s.change(ctx, `UPDATE entries SET checksum = $1 WHERE fit = $2 AND kind = $3 AND name = $4 AND piece = $5 AND checksum IS NULL`,
				pieceChecksum(fit, p.Kind, p.Name, p.number, p.size, p.Value), fit, p.Kind, p.Name, p.number)
			if err != nil {
				return err
			}
		}
	}
}

func (t *Tiles) addChecksums(ctx context.Context) error {
	for _, current := range t.tiles {
		if current.checksums != nil {
			continue
		}
		checked := current.newChecksumWriter(t.run, t.phase, io.Discard)
		err := t.readWhole(ctx, current, func(content []byte) error {
			_, err := checked.Write(content)
			return err
		})
		if err == nil {
			err = t.store.change(ctx, `UPDATE tiles SET checksums = $1 WHERE run = $2 AND phase = $3 AND chain = $4 AND first_draw = $5`,
				checked.sums, t.run, t.phase, current.chain, current.firstDraw)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
