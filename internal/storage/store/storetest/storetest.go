// Package storetest runs tests on each kind of database.
package storetest

import "testing"

// Each runs a test on an empty SQLite workspace and on an empty PostgreSQL one. The
// test gets the folder or the URL to open; the other is empty.
func Each(t *testing.T, test func(t *testing.T, folder, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, t.TempDir(), "") })
	t.Run("postgres", func(t *testing.T) { test(t, "", Postgres(t)) })
}

// Postgres returns the URL of an empty database that lasts as long as the test.
func Postgres(t testing.TB) string {
	t.Helper()
	return NewServer(t).URL
}
