package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/store"
)

func describe(record store.Fit) (fitcore.Info, error) {
	info := fitcore.Info{ID: record.ID, Name: record.Name, Status: fitcore.Status(record.Status), Created: time.UnixMicro(record.Created)}
	if record.Status != store.Done {
		info.Replaces = record.Replaces()
	}
	if record.Deleted != 0 {
		info.Deleted = time.UnixMicro(record.Deleted)
	}
	err := json.Unmarshal(record.Info, &info.Details)
	if err == nil && len(record.Progress) > 0 {
		err = json.Unmarshal(record.Progress, &info.Progress)
	}
	if err != nil {
		return info, fmt.Errorf("the record of fit %q is damaged: %w", record.Name, err)
	}
	return info, nil
}

func describeAll(records []store.Fit, err error) ([]fitcore.Info, error) {
	infos := make([]fitcore.Info, len(records))
	for i := 0; i < len(records) && err == nil; i++ {
		infos[i], err = describe(records[i])
	}
	return infos, err
}

// fitsKeptOpen is how many finished fits keep their index and results in memory.
const fitsKeptOpen = 12

// openFit holds the contents of one attempt at a fit, in one state of its storage.
type openFit struct {
	run, stamp string
	contents   *contents.Fit
}

func (ws *Workspace) openFit(ctx context.Context, record store.Fit) (*fitcore.Fit, error) {
	if record.Damage != nil {
		return nil, record.Damage
	}
	info, err := describe(record)
	if err != nil {
		return nil, err
	}
	stamp, err := ws.store.Stamp(ctx, record.Run)
	if err != nil {
		return nil, err
	}
	about := aboutOf(info, stamp)
	c := ws.recall(record.Run, stamp)
	if c == nil {
		c, err = ws.loadContents(ctx, record, info, about)
		if err != nil {
			return nil, fmt.Errorf("open fit %q: %w", record.Name, err)
		}
		if record.Status == store.Done {
			c = ws.keepOpen(openFit{record.Run, stamp, c})
		}
	}
	c, err = c.As(about).WithSaved(ctx)
	return contents.With(&fitcore.Fit{Info: info}, c), err
}

func aboutOf(info fitcore.Info, stamp string) contents.About {
	algorithm := info.Settings.Algorithm
	about := contents.About{
		Name: info.Name, Seed: info.Settings.Seed, Formula: (*target.Formula)(info.Formula), Running: info.Status.Active(),
		Imported: info.Origin == fitcore.FromImport, Approximate: algorithm.Approximate(), Optimized: algorithm == fitcore.Optimize,
		Released: info.Format < fitcore.StoredFormat, Priors: info.Priors,
	}
	switch {
	case info.Status == fitcore.Done:
		// A result holds only for the build that computed it, and only while nothing has
		// written to the draws: reading them again is what finds their damage.
		about.CacheTag = build() + " " + stamp + "\n"
	case about.Running:
		about.Absent = fmt.Errorf("%w yet: %q is %s", fitcore.ErrNoDraws, info.Name, info.Status)
	case info.Error != "":
		about.Absent = fmt.Errorf("%w: %q did not finish: %s", fitcore.ErrNoDraws, info.Name, info.Error)
	default:
		about.Absent = fmt.Errorf("%w: %q was %s; `mixwell retry` runs it again", fitcore.ErrNoDraws, info.Name, info.Status)
	}
	return about
}

func (ws *Workspace) loadContents(ctx context.Context, record store.Fit, info fitcore.Info, about contents.About) (*contents.Fit, error) {
	// The tiles come first: the variables were recorded before any of them.
	var phases [2]contents.Phase
	for i, which := range []store.Phase{store.Sampling, store.Warmup} {
		tiles, err := ws.store.Tiles(ctx, record.Run, which, len(info.Progress.Chains))
		if err != nil {
			return nil, err
		}
		phases[i] = contents.Phase{Lengths: tiles.Lengths, Width: tiles.Width, Source: tiles}
	}
	return contents.Open(ctx, about, keeper{ws, record.ID, record.Run, info.DataHash}, phases[0], phases[1])
}

func (ws *Workspace) recall(run, stamp string) *contents.Fit {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	i := slices.IndexFunc(ws.open, func(f openFit) bool { return f.run == run && f.stamp == stamp })
	if i < 0 {
		return nil
	}
	found := ws.open[i]
	ws.open = append(slices.Delete(ws.open, i, i+1), found)
	return found.contents
}

// keepOpen returns the contents to use. Viewers who open a fit at once get the same, and so share their results.
func (ws *Workspace) keepOpen(f openFit) *contents.Fit {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, other := range ws.open {
		if other.run == f.run && other.stamp == f.stamp {
			return other.contents
		}
	}
	ws.open = append(slices.Delete(ws.open, 0, max(len(ws.open)+1-fitsKeptOpen, 0)), f)
	return f.contents
}
