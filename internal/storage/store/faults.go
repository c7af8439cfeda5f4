package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Faults of the storage itself. [Explain] finds them in the drivers' errors.
var (
	ErrDiskFull = errors.New("the disk is full: free some space on it, and try again")
	ErrReadOnly = errors.New("the workspace is read-only: to change it, copy it to a folder that you can write to")
)

// errRemoved is the error of work on a fit that has left the bin meanwhile.
var errRemoved error = &explainedError{"the fit was removed for good, or run again, while it was in use", []error{entry.ErrNotFound}}

// explainedError is an error with a text of its own, which still matches its causes.
type explainedError struct {
	text   string
	causes []error
}

func (w *explainedError) Error() string { return w.text }

func (w *explainedError) Unwrap() []error { return w.causes }

// See https://www.sqlite.org/rescode.html. An extended code is looked up first,
// and then its low byte, the primary code.
var sqliteFaults = map[int]error{
	sqlite3.SQLITE_FULL:                  ErrDiskFull,
	sqlite3.SQLITE_IOERR_SHMSIZE:         ErrDiskFull,
	sqlite3.SQLITE_READONLY:              ErrReadOnly,
	sqlite3.SQLITE_CORRUPT:               entry.ErrDamaged,
	sqlite3.SQLITE_NOTADB:                entry.ErrDamaged,
	sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: errRemoved,
	sqlite3.SQLITE_IOERR:                 errors.New("the disk failed to read or write the workspace's database: see whether it is faulty or over a quota"),
	sqlite3.SQLITE_CANTOPEN:              errors.New("the workspace's database cannot be opened: see whether " + databaseFile + " is still there, and yours to read"),
}

// See "PostgreSQL Error Codes" in its manual.
var postgresFaults = map[string]error{
	"53100": ErrDiskFull,      // disk_full
	"25006": ErrReadOnly,      // read_only_sql_transaction
	"XX001": entry.ErrDamaged, // data_corrupted
	"XX002": entry.ErrDamaged, // index_corrupted
	"23503": errRemoved,       // foreign_key_violation
}

// Explain puts the cause in words where err has a code of the database or the
// system, and makes it match the fault. Other errors come back as they are.
func Explain(err error) error {
	var coded, fault error
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		coded, fault = e, sqliteFaults[e.Code()]
		if fault == nil {
			fault = sqliteFaults[e.Code()&0xff]
		}
	} else if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		coded, fault = e, postgresFaults[e.Code]
	} else if e, ok := errors.AsType[syscall.Errno](err); ok && (e == syscall.ENOSPC || e == syscall.EDQUOT) {
		coded, fault = e, ErrDiskFull
	}
	if fault == nil || !strings.Contains(err.Error(), coded.Error()) {
		return err
	}
	return &explainedError{strings.ReplaceAll(err.Error(), coded.Error(), fault.Error()), []error{fault, err}}
}

// What else than an entry can be damaged.
const (
	Draws        entry.Kind = "draws"
	Record       entry.Kind = "record" // a fit's row
	UploadedFile entry.Kind = "upload"
)

// Damage is the error of something stored that is no longer as it was written.
// It matches [ErrDamaged].
type Damage struct {
	Fit     string // its name; empty for an upload
	Kind    entry.Kind
	Name    string // of the entry or upload
	Problem string
}

// Part names what is damaged.
func (d *Damage) Part() string {
	if d.Name == "" {
		return string(d.Kind)
	}
	return fmt.Sprintf("%s %q", d.Kind, d.Name)
}

// Recomputable reports whether running the fit again makes the part anew.
func (d *Damage) Recomputable() bool {
	return d.Kind == Draws || d.Kind == entry.Output || d.Kind == Record
}

func (d *Damage) Error() string {
	if d.Kind == UploadedFile {
		return fmt.Sprintf("the %s is damaged: %s. Upload it again", d.Part(), d.Problem)
	}
	where := ""
	if d.Kind != Draws { // whose problems say so themselves
		where = "in its " + d.Part() + ", "
	}
	return fmt.Sprintf("fit %q is damaged in storage: %s%s. `mixwell verify` checks every fit, and says how to mend each", d.Fit, where, d.Problem)
}

// Is makes a Damage match ErrDamaged.
func (*Damage) Is(target error) bool { return target == entry.ErrDamaged }

// nameDamage completes a Damage with the name of the fit whose column has that value.
// If there is none by now, the part was removed rather than damaged.
func (s *Store) nameDamage(ctx context.Context, column, value string, damage Damage) error {
	name, err := only(s.Strings(ctx, `SELECT name FROM fits WHERE `+column+` = $1`, value))
	if errors.Is(err, entry.ErrNotFound) {
		return errRemoved
	}
	if err != nil {
		return err
	}
	damage.Fit = name
	return &damage
}
