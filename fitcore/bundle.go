package fitcore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/storage/exchange"
	"github.com/mixwell/mixwell/internal/storage/store"
)

func (f *Fit) writeBundle(ctx context.Context, w io.Writer) error {
	if f.ws == nil {
		return errors.New("only a fit in a workspace can be bundled")
	}
	stored, err := f.ws.store.Entries(ctx, f.ID)
	if err != nil {
		return err
	}
	entries := make([]exchange.Entry, len(stored))
	for i, e := range stored {
		entries[i] = exchange.Entry{Kind: string(e.Kind), Name: e.Name, Value: e.Value}
	}
	info := f.Info
	info.Unfinished = info.Unfinished || info.Status != Done
	description, err := json.Marshal(info)
	if err != nil {
		return err
	}
	manifest := exchange.Manifest{Fit: description, Width: f.sampling.width, WarmupWidth: f.warmup.width, Chains: f.Chains()}
	return exchange.WriteBundle(w, manifest, entries, func(chain int, warmup bool, visit func([]float64) error) error {
		if warmup {
			return f.warmup.rows(ctx, chain, visit)
		}
		return f.sampling.rows(ctx, chain, visit)
	})
}

// importBundle trusts nothing in the bundle that could spoil other fits or the
// server. Cached results never travel: they are computed again from the draws.
func (ws *Workspace) importBundle(ctx context.Context, r Request, source string, b *exchange.Bundle) (*Fit, error) {
	info, entries, err := unpackBundle(b)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", source, err)
	}
	if r.Name, err = ws.chooseName(ctx, r, cmp.Or(info.Name, source)); err != nil {
		return nil, err
	}
	return ws.create(ctx, creation{request: r, details: info.Details, hidden: true, work: func(ctx context.Context, rec *recorder) error {
		for _, entry := range entries {
			if err := rec.put(ctx, entry); err != nil {
				return err
			}
		}
		if len(info.Progress.Chains) == b.Chains {
			rec.update(func(_ *Details, p *Progress) { *p = info.Progress })
		}
		if err := b.ReadDraws(ctx, &importSink{rec: rec}); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		return nil
	}})
}

func unpackBundle(b *exchange.Bundle) (info Info, entries []store.Entry, err error) {
	if err := json.Unmarshal(b.Fit, &info); err != nil {
		return info, nil, err
	}
	outputs := map[string][]byte{}
	for _, e := range b.Entries {
		kind := store.Kind(e.Kind)
		if !slices.Contains([]store.Kind{store.Input, store.Output, store.Attachment}, kind) || len(e.Value) > MaxFileSize {
			return info, nil, fmt.Errorf("it has a part %q that no bundle may have", e.Kind+"/"+e.Name)
		}
		if entries = append(entries, store.Entry{Kind: kind, Name: e.Name, Value: e.Value}); kind == store.Output {
			outputs[e.Name] = e.Value
		}
	}
	c, err := decodeContents(outputs[variablesEntry], outputs[onDemandEntry])
	if err != nil {
		return info, nil, err
	}
	computed := 0
	for _, a := range c.onDemand {
		if computed += a.Length; a.Length < 0 || a.Length > table.MaxCells || computed > table.MaxCells || info.Formula == nil {
			return info, nil, fmt.Errorf("%s cannot have %d elements", a.Name, a.Length)
		}
	}
	if variables := c.index.Variables(); len(variables) != b.Width {
		return info, nil, fmt.Errorf("it names %d variables, and has the draws of %d", len(variables), b.Width)
	}
	return info, entries, checkVariables(c.index.Variables())
}
