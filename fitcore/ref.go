package fitcore

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Ref returns NAME~ID, which a [Workspace] takes wherever it takes the name of
// a fit. It goes by the ID alone, so a ref follows its fit through a rename and
// never leads to another fit that took the name.
func (i Info) Ref() string { return i.Name + "~" + i.ID }

var refPattern = regexp.MustCompile(`^(.*)~([a-z2-7]{26})$`)

// record finds a fit outside the bin, by its name or its ref.
func (ws *Workspace) record(ctx context.Context, name string) (store.Fit, error) {
	ref := refPattern.FindStringSubmatch(name)
	if ref != nil {
		record, err := ws.store.ByID(ctx, ref[2])
		if err == nil && record.Deleted != 0 {
			return store.Fit{}, fmt.Errorf("fit %q %w: it is in the bin", record.Name, ErrNotFound)
		}
		if !errors.Is(err, ErrNotFound) {
			return record, err
		}
	}
	if CheckName(name) == nil {
		record, err := ws.store.ByName(ctx, name)
		if !errors.Is(err, ErrNotFound) {
			return record, err
		}
	}
	if ref != nil {
		return store.Fit{}, fmt.Errorf("fit %q %w: it was removed, or belongs to another workspace", ref[1], ErrNotFound)
	}
	names, err := ws.names(ctx)
	if err != nil {
		return store.Fit{}, err
	}
	if near, ok := source.Nearest(name, names); ok {
		return store.Fit{}, fmt.Errorf("fit %q %w: did you mean %q?", name, ErrNotFound, near)
	}
	return store.Fit{}, fmt.Errorf("fit %q %w in this workspace (`mixwell list` shows its fits)", name, ErrNotFound)
}
