package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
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

// pieceSize is the most bytes of a value in one row.
const pieceSize = 1 << 20

// putPieces runs an insertion for each piece of a value, and returns how many
// there are. The statement takes the piece's number, the size and the piece, and
// then key.
func putPieces(ctx context.Context, tx *sql.Tx, insertion string, value []byte, key ...any) (pieces int, err error) {
	for rest := value; err == nil && (len(rest) > 0 || pieces == 0); pieces++ {
		piece := rest[:min(len(rest), pieceSize)]
		_, err = tx.ExecContext(ctx, insertion, append([]any{pieces, len(value), piece}, key...)...)
		rest = rest[len(piece):]
	}
	return pieces, err
}

// joinPieces returns the value whose pieces are the given rows, or ErrNotFound.
func (s *Store) joinPieces(ctx context.Context, from string, args ...any) (value []byte, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT size, value FROM `+from+` ORDER BY piece`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var size int
		var piece sql.RawBytes
		if err := rows.Scan(&size, &piece); err != nil {
			return nil, err
		}
		if value == nil {
			value = make([]byte, 0, size)
		}
		value = append(value, piece...)
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	if value == nil {
		return nil, ErrNotFound
	}
	return value, nil
}

// Put adds an entry to a fit, or replaces the one of that kind and name.
func (s *Store) Put(ctx context.Context, fit string, entry Entry) error {
	return s.transact(ctx, func(tx *sql.Tx) error { return put(ctx, tx, fit, entry) })
}

func put(ctx context.Context, tx *sql.Tx, fit string, entry Entry) error {
	pieces, err := putPieces(ctx, tx, `INSERT INTO entries (piece, size, value, fit, kind, name) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (fit, kind, name, piece) DO UPDATE SET size = excluded.size, value = excluded.value`, entry.Value, fit, entry.Kind, entry.Name)
	if err == nil {
		_, err = tx.ExecContext(ctx, `DELETE FROM entries WHERE fit = $1 AND kind = $2 AND name = $3 AND piece >= $4`, fit, entry.Kind, entry.Name, pieces)
	}
	return err
}

// Get returns the value of an entry, or ErrNotFound.
func (s *Store) Get(ctx context.Context, fit string, kind Kind, name string) ([]byte, error) {
	return s.joinPieces(ctx, `entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name)
}

// Remove deletes an entry if it exists.
func (s *Store) Remove(ctx context.Context, fit string, kind Kind, name string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name)
	return err
}

// Entries returns all of a fit's entries but the cached ones.
func (s *Store) Entries(ctx context.Context, fit string) ([]Entry, error) {
	entries, err := collect(ctx, s.db, func(e *Entry) []any { return []any{&e.Kind, &e.Name} },
		`SELECT kind, name FROM entries WHERE fit = $1 AND kind <> $2 AND piece = 0 ORDER BY kind, name`, fit, Cache)
	for i := 0; i < len(entries) && err == nil; i++ {
		entries[i].Value, err = s.Get(ctx, fit, entries[i].Kind, entries[i].Name)
	}
	return entries, err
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
	return id, s.transact(ctx, func(tx *sql.Tx) error {
		_, err := putPieces(ctx, tx, `INSERT INTO uploads (piece, size, value, id, name, created) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id, piece) DO UPDATE SET created = excluded.created`, content, id, name, time.Now().UnixMicro())
		return err
	})
}

// GetUpload returns a kept file, or ErrNotFound.
func (s *Store) GetUpload(ctx context.Context, id string) (name string, content []byte, err error) {
	if name, err = only(collect(ctx, s.db, single[string], `SELECT name FROM uploads WHERE id = $1 AND piece = 0`, id)); err == nil {
		content, err = s.joinPieces(ctx, `uploads WHERE id = $1`, id)
	}
	return name, content, err
}

// Uploads lists the kept files, newest first.
func (s *Store) Uploads(ctx context.Context) ([]Upload, error) {
	return collect(ctx, s.db, func(u *Upload) []any { return []any{&u.ID, &u.Name, &u.Created, &u.Size} },
		`SELECT id, name, created, size FROM uploads WHERE piece = 0 ORDER BY created DESC, id`)
}

// RemoveUpload deletes a kept file. Fits made from it have their own copy.
func (s *Store) RemoveUpload(ctx context.Context, id string) error {
	return change(ctx, s.db, `DELETE FROM uploads WHERE id = $1`, id)
}
