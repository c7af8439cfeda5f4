package workflow

import (
	"context"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/fit/contents"
	"github.com/mixwell/mixwell/internal/stan/derive"
)

// NonCentredBlocks returns blocks to put in place of a Stan program's own, so that
// CmdStan too samples non-centred what the fit mostly did. It is empty if there are none.
func NonCentredBlocks(ctx context.Context, f *fitcore.Fit) string {
	var names []string
	for _, r := range f.Recentred {
		if r.WasCentred && r.NonCentred+r.Partly > r.Centred {
			names = append(names, r.Name)
		}
	}
	if names == nil {
		return ""
	}
	program := contents.Of(f).Analysis(ctx)
	if program == nil {
		return ""
	}
	blocks, _ := derive.NonCentred(program, names)
	return blocks
}
