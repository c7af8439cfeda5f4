package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func TestABackupRestoresEverythingIntoEitherDatabase(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		useFormat1(t, folder, url)
		backup := filepath.Join(t.TempDir(), "all.backup")
		expectLine(t, "backup "+backup+" --format json", 0, `{"fits":5,"in_bin":1,"uploads":1}`)
		list, bin := expectLine(t, "list --format json", 0), expectLine(t, "bin --format json", 0)
		storetest.Each(t, func(t *testing.T, folder, url string) {
			useWorkspace(t, folder, url)
			expectLine(t, "restore "+backup, 0, "restored")
			expectLine(t, "restore "+backup, 0, "present")
			expectLine(t, "list --format json", 0, list)
			expectLine(t, "bin --format json", 0, bin)
			expectLine(t, "verify", 0, "6 fits")
			wantWholeFormat1(t)
		})
	})
}

func TestRestoringLosesNothing(t *testing.T) {
	folder := t.TempDir()
	useWorkspace(t, folder, "")
	path := fitWide(t, folder, "hurt", 1)
	fitWide(t, folder, "taken", 2)
	hurt, taken := expectLine(t, "summary hurt", 0), expectLine(t, "summary taken", 0)
	expectLine(t, "backup good.backup", 0)
	expectLine(t, "ask hurt x[1]+x[2] --save newer", 0)
	expectLine(t, "delete taken", 0)
	expectLine(t, "bin --empty", 0)
	fitWide(t, folder, "taken", 3)
	other := expectLine(t, "summary taken", 0)
	alterFile(t, path, zeroBlock)

	good := readFile(t, "good.backup")
	expectLine(t, "backup good.backup", exitFailed, "--skip-damaged")
	if !bytes.Equal(readFile(t, "good.backup"), good) {
		t.Fatal("a failed backup changed the older one")
	}
	expectLine(t, "backup rest.backup --skip-damaged", 0, `fit "hurt" is damaged`)
	expectLine(t, "restore good.backup", 0, "mended", "renamed")
	expectLine(t, "summary hurt", 0, hurt)
	expectLine(t, "summary hurt --variables newer", 0)
	expectLine(t, "summary taken", 0, other)
	expectLine(t, "summary taken-2", 0, taken)
	expectLine(t, "verify", 0, "3 fits")
}

func TestBadBackupsAreNamed(t *testing.T) {
	folder := t.TempDir()
	useWorkspace(t, folder, "")
	expectLine(t, "backup none.backup", exitFailed, "there is no workspace")
	fitWide(t, folder, "first", 1)
	fitWide(t, folder, "second", 2)
	expectLine(t, "backup b.backup", 0)
	succeed(t, os.WriteFile("short.backup", readFile(t, "b.backup")[:50_000], 0o600))
	alterFile(t, "b.backup", zeroBlock)

	folder = t.TempDir()
	t.Setenv("MIXWELL_WORKSPACE", folder)
	expectLine(t, "restore short.backup", exitFailed, "damaged or incomplete")
	expectLine(t, "restore mean.mixwell", exitFailed, "mixwell import")
	expectLine(t, "restore nothing", exitFailed, "not found in the bin")
	expectLine(t, "restore b.backup", exitFailed, `fit "first" was not restored: the backup is damaged`, "second")
	expectLine(t, "verify", 0, "1 fit")
	if len(drawFiles(folder)) != 1 {
		t.Errorf("the files of draws are %v", drawFiles(folder))
	}
}

// Each backup must have the fit that is being replaced, which is always listed,
// although its forerunners are removed for good all the while.
func TestBackupsOfABusyWorkspace(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		useWorkspace(t, folder, url)
		fitWide(t, folder, "m", 1)
		ws, summary := openDefault(t), expectLine(t, "summary m", 0)
		fit, err := ws.Get(t.Context(), "m")
		succeed(t, err)
		r, err := fit.Request(t.Context())
		succeed(t, err)
		r.Name, r.Replace = "m", true
		_, err = ws.Submit(t.Context(), fitcore.Request{Name: "waiting", Program: r.Program, Data: r.Data, Settings: r.Settings})
		succeed(t, err)

		busy, stop := context.WithCancel(t.Context())
		var group errgroup.Group
		defer func() { stop(); succeed(t, group.Wait()) }()
		group.Go(func() (err error) {
			for busy.Err() == nil && err == nil {
				if _, err = ws.Fit(context.WithoutCancel(busy), r, nil); err == nil {
					_, err = ws.EmptyBin(context.WithoutCancel(busy))
				}
			}
			return err
		})
		for range 10 {
			elsewhere := fmt.Sprint(" --database= --workspace=", t.TempDir())
			expectLine(t, "backup busy.backup", 0, `"waiting" has not finished`)
			expectLine(t, "restore busy.backup"+elsewhere, 0)
			expectLine(t, "summary m"+elsewhere, 0, summary)
			expectLine(t, "retry waiting"+elsewhere, 0)
		}
	})
}
