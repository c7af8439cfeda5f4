// Package storetest runs tests on each kind of database.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the database/sql driver
)

// Each runs a test on an empty SQLite workspace and, if MIXWELL_TEST_DATABASE
// holds the URL of a PostgreSQL database, on an empty schema there. The test gets
// the folder or the URL to open; the other is empty.
func Each(t *testing.T, test func(t *testing.T, folder, url string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, t.TempDir(), "") })
	t.Run("postgres", func(t *testing.T) { test(t, "", Postgres(t)) })
}

// Postgres returns the URL of an empty schema that lasts as long as the test. It
// skips the test if MIXWELL_TEST_DATABASE is not set.
func Postgres(t testing.TB) string {
	t.Helper()
	database := os.Getenv("MIXWELL_TEST_DATABASE")
	if database == "" {
		t.Skip("MIXWELL_TEST_DATABASE is not set")
	}
	address, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("pgx", database)
	if err != nil {
		t.Fatal(err)
	}
	schema := "test_" + strings.ToLower(rand.Text())
	if _, err := db.ExecContext(t.Context(), "CREATE SCHEMA "+schema); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		defer db.Close()
		if _, err := db.ExecContext(context.Background(), "DROP SCHEMA "+schema+" CASCADE"); err != nil {
			t.Error(err)
		}
	})
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}
