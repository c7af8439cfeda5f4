package workspace

import (
	"context"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/storage/store"
)

// Fit fits a model in this process and keeps the result. A fault in the request
// is refused before anything is kept. A fit that fails or is cancelled later
// stays in the list with that status, unless it was to replace another, which
// then stays instead. progress, if not nil, is called about ten times a second.
func (ws *Workspace) Fit(ctx context.Context, r fitcore.Request, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
	r, err := ws.admit(ctx, r)
	if err != nil {
		return nil, err
	}
	p, err := fitcore.Prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	return ws.fitPrepared(ctx, p, progress)
}

// FitModel is [Workspace.Fit] for a log density written in Go.
func (ws *Workspace) FitModel(ctx context.Context, m fitcore.Model, r fitcore.Request, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
	p, err := m.Prepare(r)
	if err != nil {
		return nil, err
	}
	p.Request.Name, err = ws.chooseName(ctx, r, "model")
	if err != nil {
		return nil, err
	}
	return ws.fitPrepared(ctx, p, progress)
}

func (ws *Workspace) fitPrepared(ctx context.Context, p *fitcore.Prepared, progress func(fitcore.Progress)) (*fitcore.Fit, error) {
	if err := ws.store.CheckRoom(p.Size()); err != nil {
		return nil, err
	}
	other, err := ws.store.ByName(ctx, p.Request.Name)
	return ws.create(ctx, creation{
		request: p.Request, details: p.Details, progress: progress, hidden: err == nil && other.Status == store.Done,
		work: func(ctx context.Context, rec *recorder) error { return p.Record(ctx, rec) },
	})
}

// admit completes a request for a program or formula, and names its fit.
func (ws *Workspace) admit(ctx context.Context, r fitcore.Request) (fitcore.Request, error) {
	err := r.Complete()
	suggestion := r.Program.Name
	if r.Formula != nil {
		suggestion = r.Data.Name
	}
	if err == nil {
		r.Name, err = ws.chooseName(ctx, r, suggestion)
	}
	return r, err
}
