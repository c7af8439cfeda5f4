package main

import (
	"archive/zip"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
	"github.com/mixwell/mixwell/report"
)

// format1 is found before any test changes the working folder.
var format1, _ = filepath.Abs(filepath.Join("testdata", "format1"))

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectLine runs a command that must end with this status and print each of the texts.
func expectLine(t testing.TB, line string, status int, texts ...string) (stdout string) {
	t.Helper()
	got, stdout, stderr := runLine(t, line)
	missing := got != status
	for _, text := range texts {
		missing = missing || !strings.Contains(stdout+stderr, text)
	}
	if missing {
		t.Fatalf("%s: status %d, want %d and %q\n%s%s", line, got, status, texts, stdout, stderr)
	}
	return stdout
}

// useWorkspace makes a workspace the default of the test's commands, and moves
// to a folder that has the files of format1.
func useWorkspace(t *testing.T, folder, url string) {
	t.Chdir(t.TempDir())
	succeed(t, os.CopyFS(".", os.DirFS(format1)))
	t.Setenv("MIXWELL_WORKSPACE", folder)
	t.Setenv("MIXWELL_DATABASE", url)
}

// useFormat1 is useWorkspace for an empty place, which it fills with the workspace of format 1.
func useFormat1(t *testing.T, folder, url string) {
	useWorkspace(t, folder, url)
	if url == "" {
		archive, err := zip.OpenReader("workspace.zip")
		succeed(t, err)
		defer archive.Close()
		succeed(t, os.CopyFS(folder, archive))
		return
	}
	file, err := os.Open("postgres.sql.gz")
	succeed(t, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	succeed(t, err)
	dump, err := io.ReadAll(unpacked)
	succeed(t, err)
	execSQL(t, "", url, string(dump))
}

func openSQL(t testing.TB, folder, url string) *sql.DB {
	driver, source := "pgx", url
	if url == "" {
		driver, source = "sqlite", filepath.Join(folder, "mixwell.db")
	}
	db, err := sql.Open(driver, source)
	succeed(t, err)
	return db
}

// execSQL changes a workspace behind mixwell's back.
func execSQL(t testing.TB, folder, url, statement string) {
	t.Helper()
	db := openSQL(t, folder, url)
	defer db.Close()
	_, err := db.ExecContext(t.Context(), statement)
	succeed(t, err)
}

// differences lists where got lacks a number of want, or has another.
func differences(path string, got, want any) (found []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		delete(want, "contraction") // which was then a ratio of variances, and is now of interquartile ranges
		for key, value := range want {
			found = append(found, differences(path+"."+key, fields[key], value)...)
		}
	case []any:
		items, _ := got.([]any)
		if len(items) != len(want) {
			return []string{fmt.Sprintf("%s has %d items, want %d", path, len(items), len(want))}
		}
		for i, value := range want {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), items[i], value)...)
		}
	case float64:
		const tol = 1e-9 // kernel sets round differently
		if x, ok := got.(float64); !ok || !scalar.EqualWithinAbsOrRel(x, want, tol, tol) {
			return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
	case string:
		if strings.HasSuffix(path, ".name") && got != want {
			return []string{fmt.Sprintf("%s is %v, want %v", path, got, want)}
		}
	}
	return found
}

// wantFormat1Results checks the named fits against what was printed when they were made.
func wantFormat1Results(t *testing.T, names ...string) {
	t.Helper()
	content, err := os.ReadFile("results.json")
	succeed(t, err)
	var results map[string]any
	succeed(t, json.Unmarshal(content, &results))
	for _, name := range names {
		compared := 0
		for line, want := range results {
			if strings.Fields(line)[1] != name {
				continue
			}
			var got any
			succeed(t, json.Unmarshal([]byte(expectLine(t, line+" --format json", 0)), &got))
			if found := differences("", got, want); len(found) > 0 {
				t.Errorf("%s: %d differences, such as %s", line, len(found), found[0])
			}
			compared++
		}
		if compared == 0 {
			t.Errorf("there are no results of %s", name)
		}
	}
}

func openDefault(t *testing.T) *workspace.Workspace {
	ws, err := workspace.Open(t.Context(), workspace.Options{Workspace: os.Getenv("MIXWELL_WORKSPACE"), Database: os.Getenv("MIXWELL_DATABASE")})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, ws.Close()) })
	return ws
}

func wantFormat1Attachments(t *testing.T) {
	t.Helper()
	fit, err := openDefault(t).Get(t.Context(), "cars")
	succeed(t, err)
	pins, err := report.Pins(t.Context(), fit)
	succeed(t, err)
	notes, err := report.Notes(t.Context(), fit)
	succeed(t, err)
	if len(pins) != 2 || pins[0].Query != "variables=wt" || notes != "Heavier cars burn more." || fit.WarmupLength() != 60 {
		t.Errorf("cars has the pins %+v, the notes %q and %d draws of warm-up", pins, notes, fit.WarmupLength())
	}
}

// wantWholeFormat1 checks all that the workspace of format 1 holds. It takes a fit out of the bin.
func wantWholeFormat1(t *testing.T) {
	t.Helper()
	expectLine(t, "restore binned", 0)
	wantFormat1Results(t, "mean", "cars", "groups", "manual", "imported", "binned")
	wantFormat1Attachments(t)
	upload, err := openDefault(t).Upload(t.Context(), "358a6951da7e3939f190c0a8")
	if err != nil || upload.Name != "new.csv" || !strings.HasPrefix(string(upload.Content), "wt,hp") {
		t.Errorf("the upload is %q, %v", upload, err)
	}
}

func TestAWorkspaceOfFormat1OpensWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		useFormat1(t, folder, url)
		wantWholeFormat1(t)
	})
}

func TestBundlesOfFormat1OpenWhole(t *testing.T) {
	useWorkspace(t, t.TempDir(), "")
	expectLine(t, "import mean.mixwell", 0)
	expectLine(t, "import cars.mixwell", 0)
	wantFormat1Results(t, "mean", "cars")
	wantFormat1Attachments(t)
}
