package workflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/regress"
)

// Changes says in words how one request differs from an earlier one, such as
// "family: poisson to negbinomial". It is empty only if they give the same fit.
func Changes(before, after fitcore.Request) (changes []string) {
	switch {
	case before.Formula == nil && after.Formula == nil:
		changes = programChanges(before, after)
	case before.Formula == nil:
		changes = []string{"a formula in place of the program"}
	case after.Formula == nil:
		changes = []string{"a Stan program in place of the formula"}
	default:
		changes = formulaChanges(*before.Formula, *after.Formula)
	}
	if (before.Formula == nil) == (after.Formula == nil) && !sameContent(before.Data, after.Data) {
		changes = append(changes, "data: "+filepath.Base(cmp.Or(after.Data.Name, "none")))
	}
	if !sameContent(before.Init, after.Init) {
		changes = append(changes, "other initial values")
	}
	return append(changes, fieldChanges(before.Settings, after.Settings)...)
}

// sameContent ignores what a text area does to line ends.
func sameContent(a, b fitcore.File) bool {
	plain := func(f fitcore.File) []byte {
		return bytes.ReplaceAll(bytes.TrimSpace(f.Content), []byte("\r\n"), []byte("\n"))
	}
	return bytes.Equal(a.Content, b.Content) || bytes.Equal(plain(a), plain(b))
}

func programChanges(before, after fitcore.Request) (changes []string) {
	const mostQuoted = 2
	if !maps.Equal(before.Includes, after.Includes) || before.ReleasedData != after.ReleasedData {
		changes = append(changes, "other included files, or another reading of the data")
	}
	if sameContent(before.Program, after.Program) {
		return changes
	}
	lines := func(r fitcore.Request) []string { return trimmed(strings.Split(string(r.Program.Content), "\n")) }
	added, removed := difference(lines(before), lines(after))
	switch {
	case len(added)+len(removed) == 0:
		return append(changes, "program: rearranged")
	case len(added) <= mostQuoted && len(removed) <= mostQuoted:
		return append(changes, "program: "+addedAndRemoved(added, removed, " "))
	}
	return append(changes, fmt.Sprintf("program: %d lines added, %d removed", len(added), len(removed)))
}

func formulaChanges(before, after fitcore.Formula) (changes []string) {
	if before.Text != after.Text {
		changes = append(changes, "formula: "+termChanges(before.Text, after.Text))
	}
	if !slices.Equal(before.Priors, after.Priors) {
		added, removed := difference(before.Priors, after.Priors)
		changes = append(changes, "priors: "+cmp.Or(addedAndRemoved(added, removed, ", "), "rearranged"))
	}
	if !slices.Equal(before.Complete, after.Complete) || before.Subset != after.Subset {
		changes = append(changes, "rows: "+rowsUsed(after))
	}
	for _, f := range []*fitcore.Formula{&before, &after} {
		f.Complete, f.Subset = nil, ""
		f.Text, f.Priors, f.Family = "", nil, strings.ToLower(cmp.Or(f.Family, regress.Families[0].Name))
	}
	return append(changes, fieldChanges(before, after)...)
}

func rowsUsed(f fitcore.Formula) string {
	var conditions []string
	if f.Subset != "" {
		conditions = append(conditions, "where "+f.Subset)
	}
	if len(f.Complete) > 0 {
		conditions = append(conditions, "with a value of "+english.WordSeries(f.Complete, "and"))
	}
	if conditions == nil {
		return "all"
	}
	return "only those " + strings.Join(conditions, ", ")
}

// scaleOfSlopes names it for the families whose link does not.
var scaleOfSlopes = map[string]string{"lognormal": "log", "hurdle_lognormal": "log", "cox": "log hazard"}

// OnOneScale is false if the coefficients of some formulas differ in their response or their link, and so in their units.
func OnOneScale(ctx context.Context, fits ...*fitcore.Fit) bool {
	scales := map[[2]string]bool{}
	for _, f := range fits {
		o, err := OutlineOf(ctx, f)
		if err == nil { // of a program that cannot be told
			scales[[2]string{o.Response, cmp.Or(scaleOfSlopes[o.Family], o.Link)}] = true
		}
	}
	return len(scales) <= 1
}

// termChanges names the terms that were added and removed, if nothing else tells two formulas apart.
func termChanges(before, after string) string {
	whole := after
	added, removed := difference(trimmed(strings.Split(before, ";")), trimmed(strings.Split(after, ";")))
	if len(added) == 1 && len(removed) == 1 {
		before, after = removed[0], added[0]
	} else if len(added)+len(removed) > 0 {
		return addedAndRemoved(added, removed, "; ")
	}
	wasLeft, wasRight, _ := strings.Cut(before, "~")
	isLeft, isRight, _ := strings.Cut(after, "~")
	added, removed = difference(summands(wasRight), summands(isRight))
	if strings.TrimSpace(wasLeft) != strings.TrimSpace(isLeft) || strings.Contains(wasRight+isRight, "~") || len(added)+len(removed) == 0 {
		return before + " to " + after
	}
	if !strings.HasPrefix(strings.TrimSpace(whole), after) { // it is the formula of a parameter such as sigma
		return addedAndRemoved(added, removed, ", ") + " for " + strings.TrimSpace(isLeft)
	}
	return addedAndRemoved(added, removed, ", ")
}

// summands splits text at each plus outside parentheses and backticks.
func summands(text string) (parts []string) {
	depth, start, quoted := 0, 0, false
	for i, char := range text {
		switch {
		case char == '`':
			quoted = !quoted
		case quoted:
		case char == '(':
			depth++
		case char == ')':
			depth--
		case char == '+' && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return trimmed(append(parts, text[start:]))
}

func trimmed(texts []string) []string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// difference counts a text as often as it occurs.
func difference(before, after []string) (added, removed []string) {
	removed = slices.Clone(before)
	for _, text := range after {
		at := slices.Index(removed, text)
		if at < 0 {
			added = append(added, text)
		} else {
			removed = slices.Delete(removed, at, at+1)
		}
	}
	return added, removed
}

func addedAndRemoved(added, removed []string, separator string) string {
	in, out := strings.Join(added, separator), strings.Join(removed, separator)
	switch {
	case in != "" && out != "":
		return out + " to " + in
	case in != "":
		return "added " + in
	case out != "":
		return "removed " + out
	}
	return ""
}

// fieldChanges compares two structs by their JSON, so that a new field needs no words here.
func fieldChanges(before, after any) (changes []string) {
	was, is := fieldsOf(before), fieldsOf(after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if was[name] != is[name] {
			changes = append(changes, fmt.Sprintf("%s: %s to %s", name, cmp.Or(was[name], "usual"), cmp.Or(is[name], "usual")))
		}
	}
	return changes
}

// fieldsOf gives each entry of a map a name of its own, such as "types of dose".
func fieldsOf(value any) map[string]string {
	content, _ := json.Marshal(value) // settings and formulas always have JSON
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	var decoded map[string]any
	_ = decoder.Decode(&decoded)
	fields := map[string]string{}
	for name, field := range decoded {
		entries, isMap := field.(map[string]any)
		if !isMap {
			fields[name] = fmt.Sprint(field)
		}
		for key, entry := range entries {
			fields[name+" of "+key] = fmt.Sprint(entry)
		}
	}
	return fields
}
