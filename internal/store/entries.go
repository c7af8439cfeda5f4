package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// Kind says what an entry is for, and so how long it lasts.
type Kind string

// The kinds of entry.
const (
	Input      Kind = "input"      // what the fit was made from
	Output     Kind = "output"     // describes the draws; dropped when the fit is run again
	Cache      Kind = "cache"      // can be computed from the rest; dropped likewise
	Attachment Kind = "attachment" // notes, pins and whatever else the user added
)

// Entry is a named value kept with a fit.
type Entry struct {
	Kind  Kind
	Name  string
	Value []byte
}

// Put adds an entry to a fit, or replaces the one of that kind and name.
func (s *Store) Put(ctx context.Context, fit string, entry Entry) error {
	return put(ctx, s.db, fit, entry)
}

func put(ctx context.Context, q querier, fit string, entry Entry) error {
	return change(ctx, q, `INSERT INTO entries (fit, kind, name, value) VALUES ($1, $2, $3, $4)
		ON CONFLICT (fit, kind, name) DO UPDATE SET value = excluded.value`, fit, entry.Kind, entry.Name, entry.Value)
}

// Get returns the value of an entry, or ErrNotFound.
func (s *Store) Get(ctx context.Context, fit string, kind Kind, name string) ([]byte, error) {
	return only(collect(ctx, s.db, single[[]byte],
		`SELECT value FROM entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name))
}

// Remove deletes an entry if it exists.
func (s *Store) Remove(ctx context.Context, fit string, kind Kind, name string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name)
	return err
}

// Entries returns all of a fit's entries but the cached ones.
func (s *Store) Entries(ctx context.Context, fit string) ([]Entry, error) {
	return collect(ctx, s.db, func(e *Entry) []any { return []any{&e.Kind, &e.Name, &e.Value} },
		`SELECT kind, name, value FROM entries WHERE fit = $1 AND kind <> $2 ORDER BY kind, name`, fit, Cache)
}

// Upload describes a file kept in the workspace for later fits.
type Upload struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Created int64  `json:"created"` // Unix microseconds
	Size    int64  `json:"size"`
}

// PutUpload keeps a file and returns its ID. The same file is kept once.
func (s *Store) PutUpload(ctx context.Context, name string, content []byte) (string, error) {
	digest := sha256.Sum256(content)
	digest = sha256.Sum256(append(digest[:], name...))
	id := hex.EncodeToString(digest[:12])
	return id, change(ctx, s.db, `INSERT INTO uploads (id, name, created, size, content) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (id) DO UPDATE SET created = excluded.created`, id, name, time.Now().UnixMicro(), len(content), content)
}

// GetUpload returns a kept file, or ErrNotFound.
func (s *Store) GetUpload(ctx context.Context, id string) (name string, content []byte, err error) {
	file, err := only(collect(ctx, s.db, func(e *Entry) []any { return []any{&e.Name, &e.Value} },
		`SELECT name, content FROM uploads WHERE id = $1`, id))
	return file.Name, file.Value, err
}

// Uploads lists the kept files, newest first.
func (s *Store) Uploads(ctx context.Context) ([]Upload, error) {
	return collect(ctx, s.db, func(u *Upload) []any { return []any{&u.ID, &u.Name, &u.Created, &u.Size} },
		`SELECT id, name, created, size FROM uploads ORDER BY created DESC, id`)
}

// RemoveUpload deletes a kept file. Fits made from it have their own copy.
func (s *Store) RemoveUpload(ctx context.Context, id string) error {
	return change(ctx, s.db, `DELETE FROM uploads WHERE id = $1`, id)
}
