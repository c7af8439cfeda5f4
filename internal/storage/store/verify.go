package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// inspection gathers the damage that a series of reads meets.
type inspection struct {
	found []*Damage
	err   error
}

// note takes the outcome of reading a part. What has been removed meanwhile is not damaged.
func (in *inspection) note(part Damage, err error) {
	err = Explain(err)
	damage, named := errors.AsType[*Damage](err)
	switch {
	case named:
		in.found = append(in.found, damage)
	case errors.Is(err, entry.ErrDamaged):
		part.Problem = "some pages of the database cannot be read"
		in.found = append(in.found, &part)
	case in.err == nil && !errors.Is(err, entry.ErrNotFound):
		in.err = err
	}
}

// Inspect reads all that is stored of a fit, and returns its damaged parts.
func (s *Store) Inspect(ctx context.Context, fit Fit) ([]*Damage, error) {
	var in inspection
	in.note(Damage{}, fit.Damage)
	entries, err := s.entryNames(ctx, fit.ID)
	in.note(Damage{Fit: fit.Name, Kind: entry.Input}, err)
	in.note(Damage{Fit: fit.Name, Kind: entry.Input}, s.checkEntryCount(ctx, fit.ID))
	for _, e := range entries {
		_, err := s.Get(ctx, fit.ID, e.Kind, e.Name)
		in.note(Damage{Fit: fit.Name, Kind: e.Kind, Name: e.Name}, err)
	}
	in.note(Damage{Fit: fit.Name, Kind: Draws}, s.CheckDraws(ctx, fit.Run))
	return in.found, in.err
}

// CheckDraws reads all the draws of a run, and returns the first damage.
func (s *Store) CheckDraws(ctx context.Context, run string) error {
	return s.eachTile(ctx, run, func(Phase, tile, []byte) error { return nil })
}

// InspectUploads reads the kept files, and returns the damage of each by its ID.
func (s *Store) InspectUploads(ctx context.Context) (map[string]*Damage, error) {
	uploads, err := s.Uploads(ctx)
	if err != nil {
		return nil, err
	}
	damaged := map[string]*Damage{}
	for _, u := range uploads {
		var in inspection
		_, _, err := s.GetUpload(ctx, u.ID)
		in.note(Damage{Kind: UploadedFile, Name: u.Name}, err)
		if in.err != nil {
			return nil, in.err
		}
		if len(in.found) > 0 {
			damaged[u.ID] = in.found[0]
		}
	}
	return damaged, nil
}

// InspectDatabase has SQLite check its tables and indexes. The error for a fault
// in them matches [ErrDamaged].
func (s *Store) InspectDatabase(ctx context.Context) error {
	if s.Postgres() {
		return nil
	}
	report, err := only(s.Strings(ctx, `PRAGMA integrity_check(1)`))
	if err != nil || report == "ok" {
		return Explain(err)
	}
	return fmt.Errorf("%w (SQLite says: %s)", entry.ErrDamaged, strings.Join(strings.Fields(report), " "))
}
