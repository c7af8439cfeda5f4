package workspace

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/storage/jobs"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Errors that callers can tell apart with [errors.Is], beside those of package fitcore.
var (
	ErrDiskFull = store.ErrDiskFull // the disk is full, or has too little room for a fit
	ErrReadOnly = store.ErrReadOnly // the workspace cannot be written to
)

// StorageFault puts in words the code that an error has from the database or the
// disk, and makes it match [ErrDamaged], [ErrDiskFull] or [ErrReadOnly] where it
// means that. Other errors come back as they are.
func StorageFault(err error) error { return store.Explain(err) }

// DefaultWorkspace is the folder used when Options names none.
const DefaultWorkspace = ".mixwell"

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
	open []openFit // most recently used last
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
func (ws *Workspace) List(ctx context.Context) ([]fitcore.Info, error) {
	return describeAll(ws.store.List(ctx))
}

// Info describes one fit without opening it, cheaply enough to poll.
func (ws *Workspace) Info(ctx context.Context, name string) (fitcore.Info, error) {
	record, err := ws.record(ctx, name)
	if err != nil {
		return fitcore.Info{}, err
	}
	return describe(record)
}

// Get opens a fit. One that has not finished has the draws that it had at
// this moment; its Status says so.
func (ws *Workspace) Get(ctx context.Context, name string) (*fitcore.Fit, error) {
	record, err := ws.record(ctx, name)
	if err != nil {
		return nil, err
	}
	return ws.openFit(ctx, record)
}

func (ws *Workspace) names(ctx context.Context) ([]string, error) {
	records, err := ws.store.List(ctx)
	return lists.Map(records, func(record store.Fit) string { return record.Name }), err
}
