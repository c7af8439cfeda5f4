package estimate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/internal/base/advice"
	"github.com/mixwell/mixwell/internal/model/table"
)

func and(items []string) string { return english.WordSeries(items, "and") }

func spelt(values []Value) (texts []string) {
	for _, v := range values {
		texts = append(texts, v.String())
	}
	return texts
}

// few joins a short list, and gives the ends of a long one.
func few(items []string) string {
	if len(items) > 6 {
		return fmt.Sprintf("%d values from %s to %s", len(items), items[0], items[len(items)-1])
	}
	return and(items)
}

// describe words the estimate so that a reader could repeat it.
func (p *plan) describe(o outcome) {
	comparing := map[Scale]string{Difference: "difference in", Ratio: "ratio of", OddsRatio: "odds ratio of"}[cmp.Or(p.Spec.Scale, Difference)]
	averaged := "average " + o.noun
	if p.MedianSurvival {
		averaged = "median of the average survival curve"
	} else if p.RestrictedMean != 0 {
		averaged = o.noun
	}
	var clauses []string
	switch values := spelt(p.contrasted); {
	case p.slope != nil:
		unit := map[table.Kind]string{table.Date: "day", table.Number: "unit"}[p.slope.Kind]
		p.Quantity = fmt.Sprintf("change in the %s per %s of %s", o.noun, unit, p.Slope)
		clauses = []string{"The average " + p.Quantity}
	case len(values) > 2 && p.Pairs:
		p.Quantity = comparing + " the " + o.noun
		clauses = []string{fmt.Sprintf("The %s the %s with %s set to each pair of %s", comparing, averaged, p.Contrast, few(values))}
	case values != nil:
		p.Quantity = comparing + " the " + o.noun
		clauses = []string{fmt.Sprintf("The %s the %s with %s set to %s against %s", comparing, averaged, p.Contrast, few(values[1:]), values[0])}
	default:
		p.Quantity, clauses = o.noun, []string{"The " + averaged}
	}
	clauses = append(clauses, p.describeRows()...)
	var set []string
	for _, values := range p.settings {
		set = append(set, values[0].Column()+map[bool]string{true: " set to ", false: " set in turn to "}[len(values) == 1]+few(spelt(values)))
	}
	if set != nil {
		clauses = append(clauses, "with "+and(set))
	}
	clauses = append(clauses, p.describeGroups()...)
	if p.Between != "" {
		kind := map[Scale]string{Difference: "difference", Ratio: "ratio", OddsRatio: "odds ratio"}[p.Result.Scale]
		p.Quantity += ", " + kind + " between groups of " + p.Between
		clauses = append(clauses, fmt.Sprintf("and then the %s of that between the groups of %s", kind, p.Between))
	}
	p.Quantity, p.Definition = advice.Capitalized(p.Quantity), strings.Join(clauses, ", ")+"."
	p.warnOfDraws()
}

func (p *plan) describeRows() []string {
	clauses := []string{"over the " + english.Plural(p.rows, "fitted row", "")}
	if p.Weights == "" && len(slices.Compact(slices.Clone(p.model.Rows))) < len(p.model.Rows) {
		clauses[0] = "over the " + english.Plural(p.rows, "fitted case", "")
	}
	if p.Newdata != nil {
		clauses[0] = "over the " + english.Plural(p.rows, "row", "") + " of " + p.tableName()
	}
	if p.weighting != "" {
		clauses[0] += " weighted by " + p.weighting
	}
	if trials := p.model.Trials; p.Weights == "" && trials != nil && slices.Min(trials) < slices.Max(trials) {
		p.Notes = append(p.Notes, "A row counts the same whatever its number of trials. For the share among all trials, weigh the rows by that number (--weights).")
	}
	by := slices.DeleteFunc(p.splitBy(), func(name string) bool { return name == p.Between })
	if len(by) > 0 {
		clauses = append(clauses, "within each "+and(by))
	}
	return clauses
}

func (p *plan) describeGroups() (clauses []string) {
	grouped := slices.DeleteFunc(slices.Clone(p.model.Grouping), func(name string) bool { return slices.Contains(p.ungrouped, name) })
	switch {
	case len(p.model.Grouping) == 0:
		return nil
	case p.Groups == None:
		return []string{"with the effects of " + and(p.model.Grouping) + " left out"}
	case len(grouped) == 0:
	case p.Groups == New:
		clauses = []string{"with new effects drawn for each " + and(grouped)}
	default:
		clauses = []string{"with the effects of " + and(grouped) + " as fitted"}
	}
	switch {
	case len(p.ungrouped) == 0:
	case p.Groups == New:
		clauses = append(clauses, "all in one new "+and(p.ungrouped))
	default:
		lead := "with the effects of "
		if clauses != nil {
			lead = "and those of "
		}
		clauses = append(clauses, lead+and(p.ungrouped)+" left out")
		p.Notes = append(p.Notes, fmt.Sprintf("The rows have no %s, so the answer is for an average one, whose effects are 0. Under a link such as the logit, that differs from the mean over all of them. The interval for a new one is wider (--groups new).", and(p.ungrouped)))
	}
	return clauses
}

func (p *plan) warnOfDraws() {
	lacking, last := 0, slices.Max(append([]float64{p.RestrictedMean, p.latestMedian}, p.Survival...))
	for _, row := range p.Rows {
		own := 0
		for _, x := range row.Draws {
			if x-x != 0 {
				own++
			}
		}
		lacking = max(lacking, own)
	}
	switch {
	case p.unreached > 0:
		p.warn("In %d of the %d draws survival stays above one half for as long as the model describes it, so the median is not reached. A restricted mean always has a value.", p.unreached, p.model.Draws)
	case lacking > 0:
		p.warn("The answer is not a finite number in %d of the %d draws.", lacking, p.model.Draws)
	}
	if p.model.Times != nil && last > p.model.Times.Quantile(1).code {
		p.warn("A time of %.4g lies beyond the follow-up, which ends at %s. The answer extrapolates the model.", last, p.model.Times.Quantile(1))
	}
}

// Labels names each row by what tells it from the others. That is empty for a single row.
func (r *Result) Labels() []string {
	parts := make([][]string, len(r.Rows))
	for i, row := range r.Rows {
		parts[i] = slices.Concat(spelt(row.By), spelt(row.Set), []string{row.Between, row.Contrast, row.Category, ""})
		if row.Time != nil {
			parts[i][len(parts[i])-1] = table.FormatNumber(*row.Time)
		}
	}
	labels := make([][]string, len(r.Rows))
	for k := range parts[0] {
		varies := slices.ContainsFunc(parts, func(own []string) bool { return own[k] != parts[0][k] })
		for i := 0; varies && i < len(labels); i++ {
			labels[i] = append(labels[i], parts[i][k])
		}
	}
	joined := make([]string, len(labels))
	for i := range labels {
		joined[i] = strings.Join(labels[i], ",")
	}
	return joined
}
