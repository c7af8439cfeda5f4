package store

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"io"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the database/sql driver
	"github.com/pressly/goose/v3"
)

const (
	heartbeatEvery = time.Second
	// leaseLasts is how long a process may be silent before it counts as dead.
	leaseLasts = 8 * time.Second
	// serverNow is the one clock that all machines share.
	serverNow = `(extract(epoch FROM clock_timestamp()) * 1e6)::bigint`
)

// postgresBackend keeps tiles in their rows, and leases alive by heartbeat.
type postgresBackend struct{ db *sql.DB }

func openPostgres(url string) (*Store, error) {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(12)
	db.SetMaxIdleConns(6)
	return &Store{db: db, backend: postgresBackend{db}}, nil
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
	if _, err = tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock(hashtext('mixwell ' || current_schema()))`); err == nil {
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

func (postgresBackend) settle(context.Context) error { return nil }

func (b postgresBackend) hold(ctx context.Context, lease string) (func() error, error) {
	beat := func(ctx context.Context) error {
		_, err := b.db.ExecContext(ctx, `INSERT INTO leases (id, heartbeat) VALUES ($1, `+serverNow+`)
			ON CONFLICT (id) DO UPDATE SET heartbeat = excluded.heartbeat`, lease)
		return err
	}
	if err := beat(ctx); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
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
		_, err := b.db.ExecContext(ctx, `DELETE FROM leases WHERE id = $1 OR heartbeat < `+serverNow+` - $2`,
			lease, leaseLasts.Microseconds())
		return err
	}, nil
}

func (b postgresBackend) alive(ctx context.Context, lease string) (alive bool, err error) {
	err = b.db.QueryRowContext(ctx, `SELECT count(*) > 0 FROM leases WHERE id = $1 AND heartbeat >= `+serverNow+` - $2`,
		lease, leaseLasts.Microseconds()).Scan(&alive)
	return alive, err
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
		return errors.New("the draws were removed while they were being read")
	}
	for i, part := range parts {
		visit(tiles[i], part)
	}
	return nil
}

// sweepTiles has nothing to do, since the draws go with their rows.
func (postgresBackend) sweepTiles(func() ([]string, error)) error { return nil }
