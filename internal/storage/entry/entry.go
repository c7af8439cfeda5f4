// Package entry names what is kept with a fit beside its draws, for code that must not need a database.
package entry

import "errors"

// Errors that callers tell apart with [errors.Is].
var (
	ErrNotFound  = errors.New("not found")
	ErrNameTaken = errors.New("the name is taken")
	ErrDamaged   = errors.New("the workspace's database is damaged: restore a backup into a new workspace, or put back a whole copy of the database")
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
