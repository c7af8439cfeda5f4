package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// pieceSize is the most bytes of a value in one row.
const pieceSize = 1 << 20

// mismatch is the problem of a damaged value.
const mismatch = "the bytes do not match their checksum"

// pieces cuts a value into the parts that its rows hold: at least one.
func pieces(value []byte) [][]byte {
	if len(value) == 0 {
		return [][]byte{value}
	}
	return slices.Collect(slices.Chunk(value, pieceSize))
}

// Put adds an entry to a fit, or replaces the one of that kind and name.
func (s *Store) Put(ctx context.Context, fit string, e entry.Entry) error {
	return Explain(s.transact(ctx, func(tx *sql.Tx) error { return put(ctx, tx, fit, e) }))
}

func put(ctx context.Context, tx *sql.Tx, fit string, e entry.Entry) error {
	all := pieces(e.Value)
	for i, piece := range all {
		err := execute(ctx, tx, `INSERT INTO entries (fit, kind, name, piece, size, value, checksum) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (fit, kind, name, piece) DO UPDATE SET size = excluded.size, value = excluded.value, checksum = excluded.checksum`,
			fit, e.Kind, e.Name, i, len(e.Value), piece, pieceChecksum(fit, e.Kind, e.Name, i, len(e.Value), piece))
		if err != nil {
			return err
		}
	}
	return execute(ctx, tx, `DELETE FROM entries WHERE fit = $1 AND kind = $2 AND name = $3 AND piece >= $4`, fit, e.Kind, e.Name, len(all))
}

// mostValueSize is far beyond any value. It keeps a damaged size from asking for
// all the memory there is.
const mostValueSize = 1 << 32

// joinPieces returns the value whose pieces a query lists, each as its size, value
// and checksum, or ErrNotFound. sum computes a piece's checksum, if it has one.
func (s *Store) joinPieces(ctx context.Context, sum func(piece, size int, content []byte) int64, query string, args ...any) (value []byte, whole bool, err error) {
	var size, count int
	err = s.db.retrying(ctx, func() error {
		value, whole, count = nil, true, 0
		return eachRow(ctx, s.db, query+` ORDER BY piece`, args, func(rows *sql.Rows) error {
			var piece sql.RawBytes
			var want sql.NullInt64
			err := rows.Scan(&size, &piece, &want)
			whole = whole && size >= 0 && size <= mostValueSize && (!want.Valid || want.Int64 == sum(count, size, piece))
			if whole && value == nil {
				value = make([]byte, 0, size)
			}
			if whole {
				value = append(value, piece...)
			}
			count++
			return err
		})
	})
	if err == nil && count == 0 {
		err = entry.ErrNotFound
	}
	if err != nil || !whole || len(value) != size {
		return nil, false, err
	}
	return value, true, nil
}

// Get returns the value of an entry, or ErrNotFound, or its [Damage].
func (s *Store) Get(ctx context.Context, fit string, kind entry.Kind, name string) ([]byte, error) {
	sum := func(piece, size int, content []byte) int64 {
		return pieceChecksum(fit, kind, name, piece, size, content)
	}
	value, whole, err := s.joinPieces(ctx, sum, `SELECT size, value, checksum FROM entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name)
	if err == nil && !whole {
		return nil, s.nameDamage(ctx, "id", fit, Damage{Kind: kind, Name: name, Problem: mismatch})
	}
	if errors.Is(err, entry.ErrNotFound) && (kind == entry.Input || kind == entry.Output) {
		err = cmp.Or(s.checkEntryCount(ctx, fit), err)
	}
	return value, Explain(err)
}

// entryCount is the number of inputs and outputs of a row of fits.
const entryCount = `(SELECT count(*) FROM entries WHERE fit = fits.id AND piece = 0 AND kind IN ('input', 'output'))`

// checkEntryCount tells an entry that was lost from one that a fit never had.
func (s *Store) checkEntryCount(ctx context.Context, fit string) error {
	names, err := s.Strings(ctx, `SELECT name FROM fits WHERE id = $1 AND status = 'done' AND entry_count > `+entryCount, fit)
	if err != nil || len(names) == 0 {
		return err
	}
	return &Damage{Fit: names[0], Kind: entry.Input, Problem: "a part is missing from the database"}
}

// Remove deletes an entry if it exists.
func (s *Store) Remove(ctx context.Context, fit string, kind entry.Kind, name string) error {
	err := s.change(ctx, `DELETE FROM entries WHERE fit = $1 AND kind = $2 AND name = $3`, fit, kind, name)
	if errors.Is(err, entry.ErrNotFound) {
		return nil
	}
	return err
}

// entryNames returns all of a fit's entries, without their values.
func (s *Store) entryNames(ctx context.Context, fit string) ([]entry.Entry, error) {
	return collect(ctx, s.db, func(e *entry.Entry) []any { return []any{&e.Kind, &e.Name} },
		`SELECT DISTINCT kind, name FROM entries WHERE fit = $1 ORDER BY kind, name`, fit)
}

// Entries returns all of a fit's entries but the cached ones.
func (s *Store) Entries(ctx context.Context, fit string) ([]entry.Entry, error) {
	if err := s.checkEntryCount(ctx, fit); err != nil {
		return nil, err
	}
	entries, err := s.entryNames(ctx, fit)
	entries = slices.DeleteFunc(entries, func(e entry.Entry) bool { return e.Kind == entry.Cache })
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

// uploadID is a digest of the file, and so its checksum too.
func uploadID(name string, content []byte) string {
	digest := sha256.Sum256(content)
	digest = sha256.Sum256(append(digest[:], name...))
	return hex.EncodeToString(digest[:12])
}

// PutUpload keeps a file and returns its ID. The same file is kept once.
func (s *Store) PutUpload(ctx context.Context, name string, content []byte) (string, error) {
	return s.putUpload(ctx, name, content, time.Now().UnixMicro())
}

func (s *Store) putUpload(ctx context.Context, name string, content []byte, created int64) (string, error) {
	id := uploadID(name, content)
	return id, s.transact(ctx, func(tx *sql.Tx) error {
		for i, piece := range pieces(content) {
			err := execute(ctx, tx, `INSERT INTO uploads (id, name, created, piece, size, value) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (id, piece) DO UPDATE SET name = excluded.name, created = excluded.created, size = excluded.size, value = excluded.value`,
				id, name, created, i, len(content), piece)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// GetUpload returns a kept file, or ErrNotFound, or its [Damage].
func (s *Store) GetUpload(ctx context.Context, id string) (name string, content []byte, err error) {
	name, err = only(s.Strings(ctx, `SELECT name FROM uploads WHERE id = $1 AND piece = 0`, id))
	if err != nil {
		return "", nil, err
	}
	content, _, err = s.joinPieces(ctx, nil, `SELECT size, value, NULL FROM uploads WHERE id = $1`, id)
	if err == nil && uploadID(name, content) != id {
		return "", nil, &Damage{Kind: UploadedFile, Name: name, Problem: mismatch}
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
	return s.change(ctx, `DELETE FROM uploads WHERE id = $1`, id)
}
