package store

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib" // the database/sql driver
	"github.com/pressly/goose/v3"
)

const (
	heartbeatEvery = time.Second
	// leaseLasts is how long a process may be silent before it counts as dead.
	leaseLasts = 8 * time.Second
	// serverNow is the one clock that all machines share.
	serverNow = `(extract(epoch FROM clock_timestamp()) * 1e6)::bigint`
	// lapsed is the condition that a lease has been silent for $2 microseconds. The
	// time before the server started does not count, since nobody could be heard.
	lapsed = `greatest(heartbeat, extract(epoch FROM pg_postmaster_start_time()) * 1e6) < ` + serverNow + ` - $2`
)

// postgresBackend keeps tiles in their rows, and leases alive by heartbeat.
type postgresBackend struct {
	db *database
	// held has the leases of this process.
	held *sync.Map
}

func openPostgres(url string) (*Store, error) {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(12)
	db.SetMaxIdleConns(6)
	remote := &database{DB: db, remote: true}
	return &Store{db: remote, backend: postgresBackend{remote, new(sync.Map)}}, nil
}

func (postgresBackend) dialect() goose.Dialect { return goose.DialectPostgres }

func (b postgresBackend) hasTable(ctx context.Context, name string) (found bool, err error) {
	err = b.db.QueryRowContext(ctx, `SELECT to_regclass($1) IS NOT NULL`, name).Scan(&found)
	return found, err
}

func (b postgresBackend) exclusively(ctx context.Context, change func() error) error {
	tx, err := b.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	err = execute(ctx, tx, `SELECT pg_advisory_xact_lock(hashtext('mixwell ' || current_schema()))`)
	if err == nil {
		err = change()
	}
	return errors.Join(err, tx.Rollback())
}

func (b postgresBackend) migrate(ctx context.Context, up func() error) error {
	if err := up(); err != nil {
		return err
	}
	// Uncompressed, substring fetches only the pages that hold the wanted columns.
	_, err := b.db.ExecContext(ctx, `ALTER TABLE tiles ALTER COLUMN content SET STORAGE EXTERNAL`)
	return err
}

func (postgresBackend) checkpoint(context.Context) error { return nil }

func (b postgresBackend) holdLease(ctx context.Context, lease string) (func() error, error) {
	beat := func(ctx context.Context) error {
		_, err := b.db.ExecContext(ctx, `INSERT INTO leases (id, heartbeat) VALUES ($1, `+serverNow+`)
			ON CONFLICT (id) DO UPDATE SET heartbeat = excluded.heartbeat`, lease)
		return err
	}
	if err := beat(ctx); err != nil {
		return nil, err
	}
	b.held.Store(lease, true)
	ctx = WithoutRetry(context.WithoutCancel(ctx))
	beating, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(heartbeatEvery); ; {
			select {
			case <-beating.Done():
				return
			case <-tick:
				_ = beat(beating) // tried again in a second; after too many misses the lease rightly lapses
			}
		}
	}()
	return func() error {
		stop()
		<-stopped
		_, err := b.db.ExecContext(ctx, `DELETE FROM leases WHERE id = $1 OR `+lapsed, lease, leaseLasts.Microseconds())
		return unlessUnavailable(err)
	}, nil
}

func (b postgresBackend) alive(ctx context.Context, lease string) (bool, error) {
	_, own := b.held.Load(lease)
	if own {
		return true, nil
	}
	silent, err := collect(ctx, b.db, single[bool], `SELECT `+lapsed+` FROM leases WHERE id = $1`, lease, leaseLasts.Microseconds())
	// What kept this process from the database may have kept the other from it too.
	return len(silent) > 0 && (!silent[0] || within(b.db.lost.Load(), leaseLasts)), err
}

type inlineTiles struct{}

func (postgresBackend) createTiles(string) (tileWriter, error) { return inlineTiles{}, nil }

func (inlineTiles) write(size int, fill func(io.Writer) error) (int64, []byte, error) {
	content := bytes.NewBuffer(make([]byte, 0, size))
	err := fill(content)
	return 0, content.Bytes(), err
}

func (inlineTiles) scratchFolder() string { return "" }

func (inlineTiles) close() error { return nil }

func (inlineTiles) discard() error { return nil }

func (b postgresBackend) readTiles(ctx context.Context, t *Tiles, tiles []tile, first, count int, visit func(tile, []byte)) error {
	chains, firstDraws := make([]int64, len(tiles)), make([]int64, len(tiles))
	for i, tile := range tiles {
		chains[i], firstDraws[i] = int64(tile.chain), int64(tile.firstDraw)
	}
	parts, err := collect(ctx, b.db, single[[]byte], `
		SELECT substring(content FROM ($1 * height + 1)::int FOR ($2 * height)::int)
		FROM unnest($3::bigint[], $4::bigint[]) WITH ORDINALITY AS wanted (chain, first_draw, n)
		JOIN tiles USING (chain, first_draw) WHERE run = $5 AND phase = $6 ORDER BY n`,
		first*valueSize, count*valueSize, chains, firstDraws, t.run, t.phase)
	if err != nil {
		return err
	}
	if len(parts) != len(tiles) {
		return errRemoved
	}
	for i, part := range parts {
		visit(tiles[i], part)
	}
	return nil
}

// reconnectEvery is how often a retrying caller tries a database that is away.
const reconnectEvery = 200 * time.Millisecond

// ErrUnavailable means that PostgreSQL cannot be reached, as while it restarts.
var ErrUnavailable = errors.New("the database cannot be reached")

// DatabaseError marks what a statement or a transaction failed with, which
// drivers often give as bare text.
type DatabaseError struct{ error }

// Unwrap returns the driver's error.
func (e DatabaseError) Unwrap() error { return e.error }

// retryPolicy says how long to wait for the database, and whom to tell.
type retryPolicy struct {
	until   <-chan struct{}
	waiting func(error)
}

type retryKey struct{}

// WithRetry returns a context in which the store waits out an outage, and repeats
// what it was doing. The waiting ends with ctx, even in a context that is derived
// without its cancellation. waiting, if not nil, is told when an outage begins.
// A context that retries already is returned as it is.
func WithRetry(ctx context.Context, waiting func(error)) context.Context {
	if _, ok := ctx.Value(retryKey{}).(retryPolicy); ok {
		return ctx
	}
	return context.WithValue(ctx, retryKey{}, retryPolicy{ctx.Done(), waiting})
}

// WithoutRetry returns a context in which an outage gives [ErrUnavailable] at once.
func WithoutRetry(ctx context.Context) context.Context {
	return context.WithValue(ctx, retryKey{}, nil)
}

// database runs statements by the retry policy of their context. One whose answer was
// lost is run again, so every write must be safe to repeat.
type database struct {
	*sql.DB
	remote bool
	// lost is when the database was last found to be away, and told when a retrying
	// caller was last kept waiting.
	lost, told atomic.Pointer[time.Time]
}

func (db *database) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	err = db.retrying(ctx, func() (err error) {
		result, err = db.DB.ExecContext(ctx, query, args...)
		return err
	})
	return result, err
}

// Retrying runs a step that uses [Store.DB] by the retry policy of ctx. The step must
// be safe to repeat.
func (s *Store) Retrying(ctx context.Context, step func() error) error {
	return s.db.retrying(ctx, step)
}

// retryingOn is for a step that may be part of a transaction, which is repeated
// only as a whole.
func retryingOn(ctx context.Context, q querier, step func() error) error {
	if db, ok := q.(*database); ok {
		return db.retrying(ctx, step)
	}
	return step()
}

func (db *database) retrying(ctx context.Context, step func() error) error {
	p, retries := ctx.Value(retryKey{}).(retryPolicy)
	for {
		err := step()
		if err == nil || errors.Is(err, ErrUnavailable) {
			return err
		}
		if !db.remote || ctx.Err() != nil || !connectionLost(err) {
			return DatabaseError{err}
		}
		now := time.Now()
		db.lost.Store(&now)
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
		if !retries {
			return err
		}
		if p.waiting != nil && !within(db.told.Swap(&now), leaseLasts) {
			p.waiting(err)
		}
		select {
		case <-time.After(reconnectEvery):
		case <-p.until:
			return err
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

func within(t *time.Time, span time.Duration) bool { return t != nil && time.Since(*t) < span }

// Recovering reports whether the database was away in the last few seconds.
func (s *Store) Recovering() bool { return within(s.db.lost.Load(), leaseLasts) }

// connectionLost tells an outage from a refusal, such as of a password. The codes
// are in appendix A of PostgreSQL's manual.
func connectionLost(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		const connectionException, adminShutdown, crashShutdown, cannotConnectNow, tooManyConnections = "08", "57P01", "57P02", "57P03", "53300"
		return strings.HasPrefix(refusal.Code, connectionException) ||
			slices.Contains([]string{adminShutdown, crashShutdown, cannotConnectNow, tooManyConnections}, refusal.Code)
	}
	_, network := errors.AsType[*net.OpError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return network || connecting || slices.ContainsFunc([]error{io.EOF, io.ErrUnexpectedEOF, driver.ErrBadConn, pgconn.ErrConnClosed},
		func(sign error) bool { return errors.Is(err, sign) })
}

// unlessUnavailable drops the error of tidying up what lapses by itself.
func unlessUnavailable(err error) error {
	if errors.Is(err, ErrUnavailable) {
		return nil
	}
	return err
}
