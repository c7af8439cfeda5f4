package workspace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/fit/contents"
)

// Version makes a request the next version of the parent's model. Unless it has a name, it gets one such as cars-v2.
func (ws *Workspace) Version(ctx context.Context, parent *fitcore.Fit, r fitcore.Request) (fitcore.Request, error) {
	earlier, err := parent.Request(ctx)
	if err != nil {
		return r, err
	}
	listed, err := ws.List(ctx)
	if err != nil {
		return r, err
	}
	deleted, err := ws.Bin(ctx) // whose numbers may come back
	if err != nil {
		return r, err
	}
	r.Lineage = fitcore.Lineage{Series: parent.Series(), Parent: parent.ID, Changes: workflow.Changes(earlier, r)}
	for _, other := range slices.Concat(listed, deleted, []fitcore.Info{parent.Info}) {
		if other.Series() == parent.Series() {
			r.Lineage.Number = max(r.Lineage.Number, other.Number()+1)
		}
	}
	if r.Name == "" && !r.Replace {
		stem := strings.TrimSuffix(parent.Name, fmt.Sprint("-v", parent.Number()))
		r.Name, err = ws.FreeName(ctx, fmt.Sprint(stem, "-v", r.Lineage.Number))
	}
	return r, err
}

// Series groups fits, which are newest first, by their model. The models keep that order, and their versions are by number.
func Series(fits []fitcore.Info) (all [][]fitcore.Info) {
	places := map[string]int{}
	for _, fit := range fits {
		if _, known := places[fit.Series()]; !known {
			places[fit.Series()], all = len(all), append(all, nil)
		}
		all[places[fit.Series()]] = append(all[places[fit.Series()]], fit)
	}
	for _, versions := range all {
		slices.SortStableFunc(versions, func(a, b fitcore.Info) int { return cmp.Compare(a.Number(), b.Number()) })
	}
	return all
}

// Keep stores a fit that was made in memory, without sampling again. r is its request, in
// which the name, the lineage and the known values may have changed since.
func (ws *Workspace) Keep(ctx context.Context, fit *fitcore.Fit, r fitcore.Request) (*fitcore.Fit, error) {
	r, err := ws.admit(ctx, r)
	if err != nil {
		return nil, err
	}
	details, asked := fit.Details, r.Details()
	details.Lineage, details.Title, details.DataName, details.DataHash = asked.Lineage, asked.Title, asked.DataName, asked.DataHash
	return ws.create(ctx, creation{request: r, details: details, hidden: true, work: func(ctx context.Context, rec *recorder) error {
		rec.Update(func(_ *fitcore.Details, p *fitcore.Progress) { *p = fit.Progress })
		return contents.Of(fit).CopyTo(ctx, rec)
	}})
}
