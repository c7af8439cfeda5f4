package workspace

import (
	"context"
	"errors"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// keeper holds the entries of one fit in a workspace.
type keeper struct {
	ws                *Workspace
	id, run, dataHash string
}

// Of returns the workspace that holds a fit, or nil if it lives in memory only.
func Of(f *fitcore.Fit) *Workspace {
	k, _ := contents.Of(f).Keeper.(keeper)
	return k.ws
}

func (k keeper) Get(ctx context.Context, kind entry.Kind, name string) ([]byte, error) {
	value, err := k.ws.store.Get(ctx, k.id, kind, name)
	if errors.Is(err, fitcore.ErrNotFound) {
		return nil, nil
	}
	return value, err
}

func (k keeper) Put(ctx context.Context, e entry.Entry) error { return k.ws.store.Put(ctx, k.id, e) }

func (k keeper) Remove(ctx context.Context, kind entry.Kind, name string) error {
	return k.ws.store.Remove(ctx, k.id, kind, name)
}

func (k keeper) SameData(ctx context.Context) (same []contents.Keeper, err error) {
	if k.dataHash == "" {
		return nil, nil
	}
	others, err := k.ws.List(ctx)
	for _, other := range others {
		if other.DataHash == k.dataHash {
			same = append(same, keeper{ws: k.ws, id: other.ID})
		}
	}
	return same, err
}

func (k keeper) CheckDraws(ctx context.Context) error { return k.ws.store.CheckDraws(ctx, k.run) }

func (k keeper) Lend(ctx context.Context) context.Context { return k.ws.Lend(ctx) }

// loadRequest reads the request of a fit that may have no draws to open.
func (ws *Workspace) loadRequest(ctx context.Context, id string) (fitcore.Request, error) {
	return contents.With(&fitcore.Fit{}, &contents.Fit{Keeper: keeper{ws: ws, id: id}}).Request(ctx)
}

// sourceOf has what a workspace needs of a request's model: its files.
func sourceOf(r fitcore.Request) *target.Source {
	return &target.Source{Program: target.File(r.Program), Includes: r.Includes, Data: target.File(r.Data), Init: target.File(r.Init), Truth: target.File(r.Truth)}
}
