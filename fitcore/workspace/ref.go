package workspace

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/storage/store"
)

var refPattern = regexp.MustCompile(`^(.*)~([a-z2-7]{26})$`)

// record finds a fit outside the bin, by its name or its ref.
func (ws *Workspace) record(ctx context.Context, name string) (store.Fit, error) {
	ref := refPattern.FindStringSubmatch(name)
	if ref != nil {
		record, err := ws.store.ByID(ctx, ref[2])
		if err == nil && record.Deleted != 0 {
			return store.Fit{}, fmt.Errorf("fit %q %w: it is in the bin", record.Name, fitcore.ErrNotFound)
		}
		if !errors.Is(err, fitcore.ErrNotFound) {
			return record, err
		}
	}
	if CheckName(name) == nil {
		record, err := ws.store.ByName(ctx, name)
		if !errors.Is(err, fitcore.ErrNotFound) {
			return record, err
		}
	}
	if ref != nil {
		return store.Fit{}, fmt.Errorf("fit %q %w: it was removed, or belongs to another workspace", ref[1], fitcore.ErrNotFound)
	}
	names, err := ws.names(ctx)
	if err != nil {
		return store.Fit{}, err
	}
	if near, ok := source.Nearest(name, names); ok {
		return store.Fit{}, fmt.Errorf("fit %q %w: did you mean %q?", name, fitcore.ErrNotFound, near)
	}
	return store.Fit{}, fmt.Errorf("fit %q %w in this workspace (`mixwell list` shows its fits)", name, fitcore.ErrNotFound)
}
