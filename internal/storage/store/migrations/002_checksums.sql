-- +goose Up
-- A checksum is NULL for what format 1 stored, until it has been read once.
ALTER TABLE entries ADD COLUMN checksum BIGINT;
ALTER TABLE tiles ADD COLUMN checksums BYTEA; -- four bytes for each block of columns

-- These are set when a fit is done.
ALTER TABLE fits ADD COLUMN checksum BIGINT; -- of info and progress
ALTER TABLE fits ADD COLUMN tile_count BIGINT;
ALTER TABLE fits ADD COLUMN entry_count BIGINT; -- inputs and outputs, of which it may gain more
CREATE INDEX fits_by_run ON fits (run);

-- Runs whose files are yet to be deleted. No other file of draws ever is.
CREATE TABLE discarded (
    run      TEXT PRIMARY KEY,
    was_done INTEGER NOT NULL
);

-- Values that hold for the whole workspace.
CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

DELETE FROM entries WHERE kind = 'cache';
