package fitcore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Errors that callers can tell apart with [errors.Is].
var (
	ErrNotFound        = store.ErrNotFound  // no such fit or upload
	ErrNameTaken       = store.ErrNameTaken // another fit has the name
	ErrUnknownVariable = draws.ErrUnknown   // a pattern selects nothing
	ErrNoDraws         = errors.New("the fit has no draws")

	ErrDamaged  = store.ErrDamaged  // something stored is no longer as it was written
	ErrDiskFull = store.ErrDiskFull // or has too little room for a fit
	ErrReadOnly = store.ErrReadOnly // the workspace cannot be written to
)

// StorageFault puts in words the code that an error has from the database or the
// disk, and makes it match [ErrDamaged], [ErrDiskFull] or [ErrReadOnly] where it
// means that. Other errors come back as they are.
func StorageFault(err error) error { return store.Explain(err) }

// DefaultWorkspace is the folder used when Options names none.
const DefaultWorkspace = ".mixwell"

// fitsKeptOpen is how many finished fits keep their index and results in memory.
const fitsKeptOpen = 12

// Options says where a workspace is.
type Options struct {
	// Workspace is the folder of a SQLite workspace.
	Workspace string
	// Database is the URL of a PostgreSQL one, which is then used instead.
	Database string
}

// Workspace holds fits. It is safe for concurrent use, and several processes
// may have the same one open.
type Workspace struct {
	store *store.Store
	queue *jobs.Queue

	mu   sync.Mutex
	open []*contents // most recently used last
}

// Open opens a workspace, creating or upgrading it if need be. One that cannot
// be written to is opened for reading; see [Workspace.ReadOnly].
func Open(ctx context.Context, options Options) (*Workspace, error) {
	build() // before an update can replace the executable
	folder := cmp.Or(options.Workspace, DefaultWorkspace)
	s, err := store.Open(ctx, folder, options.Database)
	if err != nil {
		if options.Database != "" {
			folder = "in PostgreSQL" // the URL may hold a password
		}
		return nil, fmt.Errorf("open the workspace %s: %w", folder, err)
	}
	return &Workspace{store: s, queue: jobs.New(s)}, nil
}

// ReadOnly returns why the workspace cannot be changed, or nil if it can.
func (ws *Workspace) ReadOnly() error { return ws.store.ReadOnly() }

// Close releases the workspace. Its fits cannot be read afterwards.
func (ws *Workspace) Close() error { return ws.store.Close() }

// List describes the fits, newest first.
func (ws *Workspace) List(ctx context.Context) ([]Info, error) {
	return describeAll(ws.store.List(ctx))
}

// Info describes one fit without opening it, cheaply enough to poll.
func (ws *Workspace) Info(ctx context.Context, name string) (Info, error) {
	record, err := ws.record(ctx, name)
	if err != nil {
		return Info{}, err
	}
	return describe(record)
}

// Get opens a fit. One that has not finished has the draws that it had at
// this moment; its Status says so.
func (ws *Workspace) Get(ctx context.Context, name string) (*Fit, error) {
	record, err := ws.record(ctx, name)
	if err != nil {
		return nil, err
	}
	return ws.openFit(ctx, record)
}

func (ws *Workspace) names(ctx context.Context) ([]string, error) {
	records, err := ws.store.List(ctx)
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = record.Name
	}
	return names, err
}

func (ws *Workspace) openFit(ctx context.Context, record store.Fit) (*Fit, error) {
	if record.Damage != nil {
		return nil, record.Damage
	}
	info, err := describe(record)
	if err != nil {
		return nil, err
	}
	stamp, err := ws.store.Stamp(ctx, record.Run)
	if err != nil {
		return nil, err
	}
	c := ws.recall(record.Run, stamp)
	if c == nil {
		if c, err = loadContents(ctx, ws, record, info); err != nil {
			return nil, fmt.Errorf("open fit %q: %w", record.Name, err)
		}
		c.stamp = stamp
		if record.Status == Done {
			c = ws.keep(c)
		}
	}
	return (&Fit{Info: info, ws: ws, contents: c}).withSaved(ctx)
}

func (ws *Workspace) recall(run, stamp string) *contents {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	i := slices.IndexFunc(ws.open, func(c *contents) bool { return c.run == run && c.stamp == stamp })
	if i < 0 {
		return nil
	}
	c := ws.open[i]
	ws.open = append(slices.Delete(ws.open, i, i+1), c)
	return c
}

// keep returns the contents to use. Viewers who open a fit at once get the same, and so share their results.
func (ws *Workspace) keep(c *contents) *contents {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, other := range ws.open {
		if other.run == c.run && other.stamp == c.stamp {
			return other
		}
	}
	ws.open = append(slices.Delete(ws.open, 0, max(len(ws.open)+1-fitsKeptOpen, 0)), c)
	return c
}
