package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mixwell/mixwell/internal/storage/entry"
	"github.com/mixwell/mixwell/internal/storage/store/storetest"
)

// The older copy takes both runs for cut short, and discards them unasked.
func TestACopyFromDuringARunDeletesNoFinishedDraws(t *testing.T) {
	folder, older, ctx := t.TempDir(), filepath.Join(t.TempDir(), "older.db"), t.Context()
	s := open(t, folder, "")
	listed := begin(t, s, "listed")
	id, err := s.Stage(ctx, noInfo, nil)
	must(t, err)
	staged, err := s.Begin(ctx, id)
	must(t, err)
	_, err = s.db.ExecContext(ctx, `VACUUM INTO $1`, older)
	must(t, err)
	for _, run := range []*Run{listed, staged} {
		fill(t, run, Sampling, 0, 2, 10, 99)
		must(t, run.Finish(ctx, Done, noInfo, nil))
	}
	must(t, s.Close())
	must(t, os.Rename(older, filepath.Join(folder, databaseFile)))

	s = open(t, folder, "")
	again, err := s.Begin(ctx, listed.fit)
	must(t, err)
	must(t, again.Finish(ctx, Done, noInfo, nil))
	_, err = s.EmptyBin(ctx)
	must(t, err)
	if strays, err := s.Strays(ctx); len(strays) != 2 {
		t.Errorf("the files that are kept are %v, %v; want both finished runs", strays, err)
	}
}

func TestWorkOnAPurgedFitSaysSo(t *testing.T) {
	storetest.Each(t, func(t *testing.T, folder, url string) {
		s, ctx := open(t, folder, url), t.Context()
		run := begin(t, s, "m")
		fill(t, run, Sampling, 0, 2, 10, 99)
		must(t, run.Finish(ctx, Done, noInfo, nil))
		tiles, err := s.Tiles(ctx, run.id, Sampling, 0)
		must(t, err)
		must(t, errors.Join(s.Delete(ctx, run.fit), s.Purge(ctx, run.fit)))
		_, reading := tiles.Columns(ctx, 0, 1, nil)
		for _, err := range []error{reading, s.Put(ctx, run.fit, entry.Entry{Kind: entry.Attachment, Name: "calibration", Value: nil})} {
			if !errors.Is(err, entry.ErrNotFound) || errors.Is(err, entry.ErrDamaged) || !strings.HasPrefix(err.Error(), "the fit was removed") {
				t.Errorf("the error is %v", err)
			}
		}
	})
}

// Whichever byte is flipped, the column that holds it is refused, and those of other blocks are not.
func TestEveryByteOfATileIsChecked(t *testing.T) {
	const height = 2
	for _, width := range []int{3, 390, 391} { // the last block of 391 is short
		folder, ctx := t.TempDir(), t.Context()
		s := open(t, folder, "")
		run := begin(t, s, "m")
		fill(t, run, Sampling, 0, width, height, 99)
		must(t, run.Finish(ctx, Done, noInfo, nil))
		tiles, err := s.Tiles(ctx, run.id, Sampling, 0)
		must(t, err)
		path := filepath.Join(folder, drawsFolder, run.id)
		content, err := os.ReadFile(path)
		must(t, err)
		for column := range width {
			at := column*height*valueSize + column%(height*valueSize)
			content[at] ^= 1
			must(t, os.WriteFile(path, content, 0o600))
			content[at] ^= 1
			_, own := tiles.Columns(ctx, column, 1, nil)
			_, other := tiles.Columns(ctx, (column+width/2)%width, 1, nil)
			if !errors.Is(own, entry.ErrDamaged) || other != nil {
				t.Fatalf("column %d of %d gave %v, and another %v", column, width, own, other)
			}
		}
	}
}
