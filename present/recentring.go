package present

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
)

// Recentring says in a line which parameters the sampler moved in other coordinates, or is empty.
func Recentring(d fitcore.Details) string {
	if len(d.Recentred) == 0 {
		return ""
	}
	all := d.Recentred
	if d.Formula != nil { // its program's names are not the user's
		all = []fitcore.Recentred{{Name: "the pooled effects"}}
		for _, r := range d.Recentred {
			all[0].NonCentred, all[0].Partly, all[0].Centred = all[0].NonCentred+r.NonCentred, all[0].Partly+r.Partly, all[0].Centred+r.Centred
		}
	}
	var parts []string
	for _, r := range all {
		counts, forms := []int{r.NonCentred, r.Partly, r.Centred}, []string{"non-centred", "partly centred", "centred"}
		only := slices.Index(counts, r.NonCentred+r.Partly+r.Centred)
		if only >= 0 {
			parts = append(parts, r.Name+" "+forms[only])
			continue
		}
		var mixed []string
		for i, count := range counts {
			if count > 0 {
				mixed = append(mixed, fmt.Sprintf("%d %s", count, forms[i]))
			}
		}
		parts = append(parts, fmt.Sprintf("%s as the data suit each element (%s)", r.Name, strings.Join(mixed, ", ")))
	}
	return "To avoid a funnel, warm-up chose to sample " + english.WordSeries(parts, "and") + ". The posterior is unchanged."
}
