-- +goose Up
-- One schema serves SQLite and PostgreSQL. Times are Unix microseconds.
CREATE TABLE fits (
    id       TEXT PRIMARY KEY,
    name     TEXT NOT NULL,
    status   TEXT NOT NULL,
    shelf    TEXT NOT NULL,            -- 'staged', 'listed' or 'bin'
    owner    TEXT NOT NULL DEFAULT '', -- the lease of the process that is working on it
    run      TEXT NOT NULL DEFAULT '', -- the attempt whose draws count
    cancel   INTEGER NOT NULL DEFAULT 0,
    created  BIGINT NOT NULL,
    deleted  BIGINT NOT NULL DEFAULT 0,
    info     BYTEA NOT NULL,
    progress BYTEA
);
CREATE UNIQUE INDEX fits_by_name ON fits (name) WHERE shelf = 'listed';

-- Entries and uploads are cut into pieces, since the drivers copy a value whole.
-- Each piece states the size of all together.
CREATE TABLE entries (
    fit   TEXT NOT NULL REFERENCES fits (id) ON DELETE CASCADE,
    kind  TEXT NOT NULL,
    name  TEXT NOT NULL,
    piece INTEGER NOT NULL,
    size  BIGINT NOT NULL,
    value BYTEA,
    PRIMARY KEY (fit, kind, name, piece)
);

CREATE TABLE tiles (
    fit        TEXT NOT NULL REFERENCES fits (id) ON DELETE CASCADE,
    run        TEXT NOT NULL,
    phase      INTEGER NOT NULL,
    chain      INTEGER NOT NULL,
    first_draw BIGINT NOT NULL,
    height     BIGINT NOT NULL,
    width      BIGINT NOT NULL,
    address    BIGINT NOT NULL, -- in the run's file, beside a SQLite database
    content    BYTEA,           -- in PostgreSQL
    PRIMARY KEY (run, phase, chain, first_draw)
);
CREATE INDEX tiles_by_fit ON tiles (fit);

CREATE TABLE uploads (
    id      TEXT NOT NULL,
    name    TEXT NOT NULL,
    created BIGINT NOT NULL,
    piece   INTEGER NOT NULL,
    size    BIGINT NOT NULL,
    value   BYTEA,
    PRIMARY KEY (id, piece)
);

CREATE TABLE leases (
    id        TEXT PRIMARY KEY,
    heartbeat BIGINT NOT NULL
);

-- The processes that take jobs from the queue, by their leases.
CREATE TABLE workers (
    lease TEXT PRIMARY KEY
);

-- A computation in many parts, which workers share.
CREATE TABLE batches (
    id    TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    input BYTEA
);

CREATE TABLE parts (
    batch   TEXT NOT NULL REFERENCES batches (id) ON DELETE CASCADE,
    part    BIGINT NOT NULL,
    taken   INTEGER NOT NULL DEFAULT 0,
    result  BYTEA,
    failure BYTEA,
    PRIMARY KEY (batch, part)
);
