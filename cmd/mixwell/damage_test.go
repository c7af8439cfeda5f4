package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// wideProgram has enough variables for its summary to be cached, and several to a block.
const wideProgram = `data { real centre; } parameters { vector[300] x; } model { x ~ normal(centre, 1); }
generated quantities { vector[2] log_lik = -square(x[1:2]); }`

// fitWide makes a fit without warm-up, so that every byte of its draws counts. It
// returns the path of their file in a SQLite workspace.
func fitWide(t *testing.T, folder, name string, seed int) (path string) {
	t.Helper()
	succeed(t, os.WriteFile("wide.stan", []byte(wideProgram), 0o600))
	succeed(t, os.WriteFile("wide.json", []byte(`{"centre": 1}`), 0o600))
	before := drawFiles(folder)
	expectLine(t, fmt.Sprintf("fit wide.stan --data wide.json --chains 2 --warmup 0 --draws 30 --max-depth 3 --name %s --seed %d", name, seed), 0)
	for path := range drawFiles(folder) {
		if !before[path] {
			return path
		}
	}
	return ""
}

func drawFiles(folder string) map[string]bool {
	paths, _ := filepath.Glob(filepath.Join(folder, "draws", "*"))
	set := map[string]bool{}
	for _, path := range paths {
		set[path] = true
	}
	return set
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	succeed(t, err)
	return content
}

func alterFile(t testing.TB, path string, alter func([]byte) []byte) {
	t.Helper()
	succeed(t, os.WriteFile(path, alter(readFile(t, path)), 0o600))
}

func zeroBlock(content []byte) []byte {
	clear(content[4096:8192])
	return content
}

const ofHurt = ` fit = (SELECT id FROM fits WHERE name = 'hurt')`

// wantDamageNamedAndMended has "hurt" harmed once its results are cached, beside a fit that stays whole.
func wantDamageNamedAndMended(t *testing.T, folder, url string, harm func(own, other string)) {
	useWorkspace(t, folder, url)
	own, other := fitWide(t, folder, "hurt", 1), fitWide(t, folder, "whole", 2)
	summary := expectLine(t, "summary hurt --format json", 0)
	expectLine(t, "diagnose hurt", 0)
	expectLine(t, "verify", 0, "No damage was found in 2 fits")
	harm(own, other)
	for _, line := range []string{
		"summary hurt --all", "diagnose hurt", "plot hurt intervals --variables x --output out.svg", "report hurt --output out.html",
		"export hurt --to csv --output out.csv", "export hurt --to parquet --output out.parquet",
		"export hurt --to stan-csv --output out.chains", "export hurt --to bundle --output out.mixwell", "backup out.backup",
	} {
		expectLine(t, line, exitFailed, `fit "hurt" is damaged`, "mixwell verify")
	}
	if left, _ := filepath.Glob("out.*"); len(left) > 0 {
		t.Errorf("failed commands left %v", left)
	}
	var v workspace.Verification
	succeed(t, json.Unmarshal([]byte(expectLine(t, "verify --format json", exitFailed)), &v))
	if v.OK || len(v.Fits) != 2 || v.Fits[0].State != "damaged" || v.Fits[1].State != "ok" {
		t.Errorf("verify found %+v", v)
	}
	expectLine(t, "verify", exitFailed, "mixwell retry")
	expectLine(t, "retry whole", exitFailed, "is done")
	expectLine(t, "retry hurt", 0)
	expectLine(t, "summary hurt --format json", 0, summary)
	expectLine(t, "verify", 0)
	if url == "" && len(drawFiles(folder)) != 2 {
		t.Errorf("the files of draws are %v", drawFiles(folder))
	}
}

func TestDamagedFilesOfDraws(t *testing.T) {
	for name, harm := range map[string]func(t *testing.T, own, other string){
		"zeroed": func(t *testing.T, own, _ string) { alterFile(t, own, zeroBlock) },
		"flipped": func(t *testing.T, own, _ string) {
			alterFile(t, own, func(b []byte) []byte { b[3000] ^= 1; return b })
		},
		"truncated": func(t *testing.T, own, _ string) { succeed(t, os.Truncate(own, 3000)) },
		"swapped": func(t *testing.T, own, other string) {
			alterFile(t, own, func([]byte) []byte { return readFile(t, other) })
		},
		"missing": func(t *testing.T, own, _ string) { succeed(t, os.Remove(own)) },
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			wantDamageNamedAndMended(t, folder, "", func(own, other string) { harm(t, own, other) })
		})
	}
}

func TestDamagedRows(t *testing.T) {
	for name, tc := range map[string]struct {
		statement    string
		postgresOnly bool
	}{
		"a lost chain":      {statement: `DELETE FROM tiles WHERE chain = 1 AND` + ofHurt},
		"a wrong height":    {statement: `UPDATE tiles SET height = 4000000000000 WHERE` + ofHurt},
		"changed variables": {statement: `UPDATE entries SET value = '[]', size = 2 WHERE name = 'variables' AND` + ofHurt},
		"a changed record":  {statement: `UPDATE fits SET progress = '{"chains": [' WHERE name = 'hurt'`},
		"zeroed":            {`UPDATE tiles SET content = overlay(content PLACING decode(repeat('00', 64), 'hex') FROM 3000) WHERE` + ofHurt, true},
		"truncated":         {`UPDATE tiles SET content = substring(content FOR 3000) WHERE` + ofHurt, true},
		"swapped": {`UPDATE tiles t SET (content, checksums) =
			(SELECT content, checksums FROM tiles WHERE run <> t.run AND chain = t.chain AND first_draw = 0) WHERE` + ofHurt, true},
	} {
		t.Run(name, func(t *testing.T) {
			test := func(t *testing.T, folder, url string) {
				wantDamageNamedAndMended(t, folder, url, func(_, _ string) { execSQL(t, folder, url, tc.statement) })
			}
			if tc.postgresOnly {
				test(t, "", storetest.Postgres(t))
			} else {
				storetest.Each(t, test)
			}
		})
	}
}

func TestAFitWithDamagedInputsIsNotRunAgain(t *testing.T) {
	for _, statement := range []string{`UPDATE entries SET value = '{"centre": 7}'`, `DELETE FROM entries`} {
		storetest.Each(t, func(t *testing.T, folder, url string) {
			useWorkspace(t, folder, url)
			fitWide(t, folder, "hurt", 1)
			expectLine(t, "backup good.backup", 0)
			execSQL(t, folder, url, statement+` WHERE name = 'data' AND`+ofHurt)
			for _, line := range []string{"retry hurt", "export hurt --to bundle --output out.mixwell", "ask hurt x[1]>centre"} {
				expectLine(t, line, exitFailed, `fit "hurt" is damaged`, "input")
			}
			expectLine(t, "verify --drop", exitFailed, "fit it again from its own files")
			expectLine(t, "restore good.backup", 0, "mended")
			expectLine(t, "verify", 0)
		})
	}
}

func TestDamagedResultsAreComputedAgainOrDropped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		useFormat1(t, folder, url)
		loo := expectLine(t, "loo cars --format json", 0)
		execSQL(t, folder, url, `UPDATE entries SET checksum = checksum + 1 WHERE kind = 'cache' OR name = 'notes'`)
		execSQL(t, folder, url, `UPDATE uploads SET value = 'other'`)
		expectLine(t, "verify", exitFailed, "cache", `attachment "notes"`, `upload "new.csv"`)
		expectLine(t, "loo cars --format json", 0, loo)
		if strings.Contains(expectLine(t, "verify", exitFailed), "cache") {
			t.Error("the damaged result was not computed again")
		}
		expectLine(t, "report cars --output out.html", exitFailed, "damaged")
		expectLine(t, "verify --drop", 0)
		wantFormat1Results(t, "cars")
	})
}

func TestUpgradedFitsGetChecksums(t *testing.T) {
	folder := t.TempDir()
	useFormat1(t, folder, "")
	expectLine(t, "list", 0)
	for path := range drawFiles(folder) {
		alterFile(t, path, zeroBlock)
	}
	if found := strings.Count(expectLine(t, "verify", exitFailed), "do not match"); found != 6 {
		t.Errorf("%d of 6 damaged fits were found", found)
	}
}

func TestDrawsWithoutTheirDatabaseAreKept(t *testing.T) {
	const missing = "mixwell.db is missing or empty"
	for name, tc := range map[string]struct {
		size int64
		want string
	}{"moved": {-1, missing}, "empty": {0, missing}, "one byte": {1, missing}, "truncated": {10_000, "database is damaged"}} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			useFormat1(t, folder, "")
			path := filepath.Join(folder, "mixwell.db")
			saved := readFile(t, path)
			if tc.size < 0 {
				succeed(t, os.Remove(path))
			} else {
				succeed(t, os.Truncate(path, tc.size))
			}
			for _, line := range []string{"bin --empty", "list", "verify", "backup out.backup", "import mean.mixwell", "worker"} {
				expectLine(t, line, exitFailed, tc.want)
			}
			succeed(t, os.WriteFile(path, saved, 0o600))
			wantWholeFormat1(t)
		})
	}
}

func TestAnOlderDatabaseDeletesNoNewerDraws(t *testing.T) {
	folder := t.TempDir()
	useWorkspace(t, folder, "")
	path := filepath.Join(folder, "mixwell.db")
	fitWide(t, folder, "early", 1)
	fitWide(t, folder, "binned", 2)
	expectLine(t, "delete binned", 0)
	older := readFile(t, path)
	fitWide(t, folder, "late", 3)
	summary, newer := expectLine(t, "summary late", 0), readFile(t, path)

	succeed(t, os.WriteFile(path, older, 0o600))
	expectLine(t, "bin --empty", 0, "Removed 1 fit", "does not know 1 file")
	fitWide(t, folder, "another", 4)
	expectLine(t, "verify", 0, "does not know 1 file")
	succeed(t, os.WriteFile(path, newer, 0o600))
	expectLine(t, "summary late", 0, summary)
}
