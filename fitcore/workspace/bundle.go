package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/storage/entry"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Export is [fitcore.Fit.Export], and also writes a [fitcore.Bundle], which always has everything.
func Export(ctx context.Context, f *fitcore.Fit, w io.Writer, format fitcore.ExportFormat, patterns ...string) error {
	if format != fitcore.Bundle {
		return f.Export(ctx, w, format, patterns...)
	}
	if err := contents.Of(f).NeedDraws(); err != nil {
		return err
	}
	return writeBundle(ctx, f.Whole(), w)
}

func writeBundle(ctx context.Context, f *fitcore.Fit, w io.Writer) error {
	ws, c := Of(f), contents.Of(f)
	if ws == nil {
		return errors.New("only a fit in a workspace can be bundled")
	}
	entries, err := ws.store.Entries(ctx, f.ID)
	if err != nil {
		return err
	}

	info := f.Info
	info.Unfinished = info.Unfinished || info.Status != fitcore.Done
	description, err := json.Marshal(info)
	if err != nil {
		return err
	}
	manifest := exchange.Manifest{Fit: description, Width: c.Phase(false).Width, WarmupWidth: c.Phase(true).Width, Chains: f.Chains()}
	return exchange.WriteBundle(w, manifest, entries, func(chain int, warmup bool, visit func([]float64) error) error {
		return c.Phase(warmup).Rows(ctx, chain, visit)
	})
}

// importBundle trusts nothing in the bundle that could spoil other fits or the
// server. Cached results never travel: they are computed again from the draws.
func (ws *Workspace) importBundle(ctx context.Context, r fitcore.Request, source string, b *exchange.Bundle) (*fitcore.Fit, error) {
	info, err := checkBundle(b)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", source, err)
	}
	r.Name, err = ws.chooseName(ctx, r, cmp.Or(info.Name, source))
	if err != nil {
		return nil, err
	}
	return ws.create(ctx, creation{request: r, details: info.Details, hidden: true, work: func(ctx context.Context, rec *recorder) error {
		for _, e := range b.Entries {
			if err := rec.run.Put(ctx, e); err != nil {
				return err
			}
		}
		if len(info.Progress.Chains) == b.Chains {
			rec.Update(func(_ *fitcore.Details, p *fitcore.Progress) { *p = info.Progress })
		}
		if err := b.ReadDraws(ctx, &importSink{rec: rec}); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		return nil
	}})
}

// checkBundle returns the description of the fit, if the parts of the bundle agree.
func checkBundle(b *exchange.Bundle) (info fitcore.Info, err error) {
	if err := json.Unmarshal(b.Fit, &info); err != nil {
		return info, err
	}
	outputs := map[string][]byte{}
	for _, e := range b.Entries {
		if !slices.Contains([]entry.Kind{entry.Input, entry.Output, entry.Attachment}, e.Kind) || len(e.Value) > fitcore.MaxFileSize {
			return info, fmt.Errorf("it has a part %q that no bundle may have", string(e.Kind)+"/"+e.Name)
		}
		if e.Kind == entry.Output {
			outputs[e.Name] = e.Value
		}
	}
	variables, onDemand, err := contents.Decode(outputs[contents.VariablesEntry], outputs[contents.OnDemandEntry])
	if err != nil {
		return info, err
	}
	computed := 0
	for _, a := range onDemand {
		computed += a.Length
		if a.Length < 0 || a.Length > table.MaxCells || computed > table.MaxCells || info.Formula == nil {
			return info, fmt.Errorf("%s cannot have %d elements", a.Name, a.Length)
		}
	}
	if len(variables) != b.Width {
		return info, fmt.Errorf("it names %d variables, and has the draws of %d", len(variables), b.Width)
	}
	return info, target.CheckVariables(variables)
}
