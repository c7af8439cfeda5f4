package store

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/mixwell/mixwell/internal/storage/entry"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, folder, url string) *Store {
	t.Helper()
	s, err := Open(t.Context(), folder, url)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

var noInfo = []byte("{}")

func begin(t testing.TB, s *Store, name string) *Run {
	t.Helper()
	id, err := s.Stage(t.Context(), noInfo, []entry.Entry{{Kind: entry.Input, Name: "data", Value: []byte("given")}})
	must(t, err)
	must(t, s.Publish(t.Context(), id, name, false))
	run, err := s.Begin(t.Context(), id)
	must(t, err)
	return run
}

func value(chain, draw, column int) float64 {
	return float64(chain)*1e12 + float64(draw)*1e6 + float64(column)
}

// fill appends draws, with a flush after each flushEvery of them.
func fill(t testing.TB, run *Run, phase Phase, chain, width, length, flushEvery int) {
	t.Helper()
	out, row := run.Appender(phase, chain, width), make([]float64, width)
	for draw := range length {
		for column := range row {
			row[column] = value(chain, draw, column)
		}
		must(t, out.Append(t.Context(), row))
		if (draw+1)%flushEvery == 0 {
			must(t, out.Flush(t.Context()))
		}
	}
	must(t, out.Flush(t.Context()))
}

func wantStatus(t *testing.T, s *Store, name string, want Status) Fit {
	t.Helper()
	fit, err := s.ByName(t.Context(), name)
	must(t, err)
	if fit.Status != want {
		t.Fatalf("%s is %s, want %s", name, fit.Status, want)
	}
	return fit
}

func TestDrawsComeBackByColumnAndByRow(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s := open(t, folder, url)
		for _, shape := range []struct{ width, length, flushEvery int }{{1, 5000, 9999}, {3, 1, 1}, {7, 100, 13}, {900, 300, 999}, {9000, 140, 99}} {
			run := begin(t, s, fmt.Sprint(shape))
			lengths := []int{shape.length, 0, (shape.length + 1) / 2}
			for chain, length := range lengths {
				fill(t, run, Sampling, chain, shape.width, length, shape.flushEvery)
			}
			fill(t, run, Warmup, 0, 1, 4, 3)
			must(t, run.Finish(t.Context(), Done, noInfo, nil))
			tiles, err := s.Tiles(t.Context(), run.id, Sampling, 0)
			must(t, err)
			if !slices.Equal(tiles.Lengths, lengths) || tiles.Width != shape.width {
				t.Fatalf("%v: lengths %v and width %d", shape, tiles.Lengths, tiles.Width)
			}
			first := shape.width / 2
			columns, err := tiles.Columns(t.Context(), first, shape.width-first, nil)
			must(t, err)
			for chain, length := range lengths {
				draw := 0
				must(t, tiles.Rows(t.Context(), chain, func(row []float64) error {
					for column, x := range row {
						if want := value(chain, draw, column); x != want || column >= first && columns[column-first][chain][draw] != want {
							return fmt.Errorf("%v: chain %d, draw %d, column %d is wrong", shape, chain, draw, column)
						}
					}
					draw++
					return nil
				}))
				if draw != length {
					t.Errorf("%v: chain %d has %d rows, want %d", shape, chain, draw, length)
				}
			}
			if _, err := tiles.Columns(t.Context(), shape.width, 1, nil); err == nil {
				t.Errorf("%v: a column past the last was read", shape)
			}
		}
	})
}

func TestAReportShowsTheDrawsSoFar(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s := open(t, folder, url)
		run, want := begin(t, s, "m"), []int{}
		for chain, length := range []int{3 * tilesPerInsert, 5} {
			fill(t, run, Sampling, chain, 6000, length, 1)
			_, err := run.Report(t.Context(), noInfo, nil)
			must(t, err)
			tiles, err := s.Tiles(t.Context(), run.id, Sampling, 0)
			must(t, err)
			if want = append(want, length); !slices.Equal(tiles.Lengths, want) {
				t.Errorf("readers see %v draws, want %v", tiles.Lengths, want)
			}
		}
		must(t, run.Finish(t.Context(), Done, noInfo, nil))
		if files, _ := filepath.Glob(filepath.Join(folder, drawsFolder, "*")); len(files) > 1 {
			t.Errorf("scratch files are left among %v", files)
		}
	})
}

func TestNamesAndTheBin(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s, ctx := open(t, folder, url), t.Context()
		old := begin(t, s, "m")
		fill(t, old, Sampling, 0, 2, 10, 99)
		must(t, old.Finish(ctx, Done, noInfo, nil))
		id, err := s.Stage(ctx, noInfo, nil)
		must(t, err)
		if err := s.Publish(ctx, id, "m", false); !errors.Is(err, entry.ErrNameTaken) {
			t.Fatalf("a taken name gave %v", err)
		}
		must(t, s.Publish(ctx, id, "m", true))
		if bin, _ := s.Bin(ctx); len(bin) != 1 || bin[0].ID != old.fit || bin[0].Status != Done {
			t.Fatalf("the bin holds %v, want the replaced fit", bin)
		}
		must(t, s.Publish(ctx, old.fit, "restored", false))
		if data, err := s.Get(ctx, wantStatus(t, s, "restored", Done).ID, entry.Input, "data"); string(data) != "given" {
			t.Fatalf("the restored fit's data are %q, %v", data, err)
		}
		must(t, s.Delete(ctx, old.fit))
		if count, err := s.EmptyBin(ctx); count != 1 || err != nil {
			t.Fatalf("EmptyBin = %d, %v", count, err)
		}
		tiles, err := s.Tiles(ctx, old.id, Sampling, 0)
		must(t, err)
		files, _ := filepath.Glob(filepath.Join(folder, drawsFolder, "*"))
		if _, err := s.Get(ctx, old.fit, entry.Input, "data"); !errors.Is(err, entry.ErrNotFound) || tiles.Width != 0 || len(files) != 0 {
			t.Errorf("a purged fit left its entries (%v), tiles (%v) or files (%v)", err, tiles.Lengths, files)
		}
		wantStatus(t, s, "m", Queued)
	})
}

func TestAFitOutlivesItsProcess(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s, dying, ctx := open(t, folder, url), open(t, folder, url), t.Context()
		zombie := begin(t, dying, "m")
		fill(t, zombie, Sampling, 0, 2, 10, 99)
		staged, err := dying.Stage(ctx, noInfo, nil)
		must(t, err)
		wantStatus(t, s, "m", Running)
		if _, err := s.Begin(ctx, zombie.fit); !errors.Is(err, entry.ErrNotFound) {
			t.Fatalf("a fit was begun while it ran: %v", err)
		}
		must(t, dying.release())
		dying.release = nil
		wantStatus(t, s, "m", Interrupted)

		heir, err := s.Begin(ctx, zombie.fit)
		must(t, err)
		fill(t, heir, Sampling, 0, 2, 3, 99)
		if _, err := zombie.Report(ctx, noInfo, nil); !errors.Is(err, ErrSuperseded) {
			t.Errorf("the old run could still report: %v", err)
		}
		fill(t, zombie, Sampling, 1, 2, 10, 99)
		if err := zombie.Finish(ctx, Done, noInfo, nil); !errors.Is(err, ErrSuperseded) {
			t.Errorf("the old run could still finish: %v", err)
		}
		must(t, s.Cancel(ctx, heir.fit))
		if cancel, err := heir.Report(ctx, noInfo, nil); !cancel || err != nil {
			t.Errorf("Report after Cancel = %v, %v", cancel, err)
		}
		must(t, heir.Finish(ctx, Cancelled, noInfo, nil))
		tiles, err := s.Tiles(ctx, wantStatus(t, s, "m", Cancelled).Run, Sampling, 0)
		if must(t, err); !slices.Equal(tiles.Lengths, []int{3}) {
			t.Errorf("the fit has %v draws, want only the second run's 3", tiles.Lengths)
		}
		_, err = s.EmptyBin(ctx)
		must(t, err)
		if _, err := s.ByID(ctx, staged); !errors.Is(err, entry.ErrNotFound) {
			t.Errorf("what the dead process staged is still there: %v", err)
		}
	})
}

func TestValuesOfAnySize(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s, ctx := open(t, folder, url), t.Context()
		fit, err := s.Stage(ctx, noInfo, nil)
		must(t, err)
		for _, size := range []int{2*pieceSize + 1, pieceSize, 0} {
			want := bytes.Repeat([]byte("\x00\xffodd"), size)[:size]
			must(t, s.Put(ctx, fit, entry.Entry{Kind: entry.Attachment, Name: "a", Value: want}))
			if entries, err := s.Entries(ctx, fit); err != nil || len(entries) != 1 || !bytes.Equal(entries[0].Value, want) {
				t.Errorf("an entry of %d bytes did not come back: %v", size, err)
			}
			id, err := s.PutUpload(ctx, "a.csv", want)
			must(t, err)
			if name, got, err := s.GetUpload(ctx, id); name != "a.csv" || !bytes.Equal(got, want) {
				t.Errorf("an upload of %d bytes did not come back: %v", size, err)
			}
		}
		if uploads, err := s.Uploads(ctx); len(uploads) != 3 || uploads[2].Size != 2*pieceSize+1 {
			t.Errorf("Uploads = %v, %v", uploads, err)
		}
	})
}

func TestManyProcessesCreateOneWorkspace(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		var group sync.WaitGroup
		for range 6 {
			group.Go(func() {
				s, err := Open(t.Context(), folder, url)
				if err == nil {
					_, err = s.List(t.Context())
					err = errors.Join(err, s.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	})
}

func snapshot(t *testing.T, folder string) map[string][]byte {
	files := map[string][]byte{}
	must(t, filepath.WalkDir(folder, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}

func TestANewerWorkspaceIsRefusedUntouched(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s, err := Open(t.Context(), folder, url)
		must(t, err)
		_, err = s.db.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES ($1, true)`, Version+1)
		must(t, errors.Join(err, s.Close()))
		if folder == "" {
			folder = t.TempDir()
		}
		before := snapshot(t, folder)
		if _, err := Open(t.Context(), folder, url); !errors.Is(err, ErrTooNew) {
			t.Errorf("Open = %v, want ErrTooNew", err)
		}
		after := snapshot(t, folder)
		for path, content := range after {
			if !bytes.Equal(content, before[path]) || len(after) != len(before) {
				t.Errorf("%s was changed", path)
			}
		}
	})
}

func TestVersionIsTheLastMigration(t *testing.T) {
	if files, _ := migrations.ReadDir("migrations"); len(files) != Version {
		t.Errorf("there are %d migrations, and Version is %d", len(files), Version)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	folder := filepath.Join(t.TempDir(), "odd name?#%20")
	run := begin(t, open(t, folder, ""), "m")
	fill(t, run, Sampling, 0, 1, 1, 1)
	must(t, run.Finish(t.Context(), Done, noInfo, nil))
	must(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func BenchmarkTiles(b *testing.B) {
	for _, shape := range []struct{ width, length int }{{2000, 1000}, {100_000, 100}, {20, 100_000}} {
		s := open(b, b.TempDir(), "")
		write := func(name string) *Run {
			run := begin(b, s, name)
			for chain := range 4 {
				fill(b, run, Sampling, chain, shape.width, shape.length, shape.length)
			}
			must(b, run.Finish(b.Context(), Done, noInfo, nil))
			return run
		}
		b.Run(fmt.Sprintf("write %d variables of %d draws", shape.width, shape.length), func(b *testing.B) {
			for b.Loop() {
				run := write("written")
				must(b, errors.Join(s.Delete(b.Context(), run.fit), s.Purge(b.Context(), run.fit)))
			}
		})
		tiles, err := s.Tiles(b.Context(), write("read").id, Sampling, 4)
		must(b, err)
		b.Run(fmt.Sprintf("read one of %d variables of %d draws", shape.width, shape.length), func(b *testing.B) {
			for b.Loop() {
				_, err := tiles.Columns(b.Context(), shape.width/2, 1, nil)
				must(b, err)
			}
		})
	}
}
