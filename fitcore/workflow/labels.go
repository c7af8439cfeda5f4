package workflow

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// labeller returns the function that words the names of a formula fit's parameters for a
// reader: "arm: drug × year" for armdrug:year.
func labeller(ctx context.Context, f *fitcore.Fit) (func(name string) string, error) {
	covariates, err := formulaCovariates(ctx, f)
	if err != nil {
		return nil, err
	}
	columns := map[string]string{}
	for _, c := range covariates {
		for _, level := range c.Levels {
			for _, name := range []string{c.Name, "`" + c.Name + "`"} {
				columns[name+level] = c.Name + ": " + level
			}
		}
	}
	// A column dose2 of numbers is not the level 2 of a column dose.
	for _, c := range covariates {
		columns[c.Name], columns["`"+c.Name+"`"] = c.Name, c.Name
	}
	return labels(columns).parameter, nil
}

// labels holds those of the model matrix's columns that come straight from the table.
type labels map[string]string

func (l labels) parameter(name string) string {
	if known, ok := l[name]; ok {
		return known
	}
	base, indices := draws.Split(name)
	group, spread := strings.CutPrefix(base, "sd_")
	paired, correlation := strings.CutPrefix(base, "cor_")
	switch {
	case name == "sigma":
		return "Residual SD"
	case spread && len(indices) == 1:
		return fmt.Sprintf("SD of %s, by %s", l.column(indices[0]), group)
	case correlation && len(indices) == 2:
		return fmt.Sprintf("Correlation of %s and %s, by %s", l.column(indices[0]), l.column(indices[1]), paired)
	}
	return l.column(name)
}

// column words a product of the model matrix. A level may itself hold a colon, so the longest known start goes first.
func (l labels) column(name string) string {
	if known, ok := l[name]; ok {
		return known
	}
	first := -1
	for i, char := range name {
		if _, known := l[name[:i]]; char == ':' && (known || first < 0 && strings.Count(name[:i], "(") == strings.Count(name[:i], ")")) {
			first = i
		}
	}
	if first > 0 {
		return l.column(name[:first]) + " × " + l.column(name[first+1:])
	}
	for _, form := range callLabels() {
		if form.pattern.MatchString(name) {
			name = form.pattern.ReplaceAllString(name, form.label)
			break
		}
	}
	return strings.ReplaceAll(name, "`", "")
}

type callLabel struct {
	pattern *regexp.Regexp
	label   string
}

// callLabels word the columns that a function makes. The first that matches applies.
var callLabels = sync.OnceValue(func() (all []callLabel) {
	for _, form := range [][2]string{
		{`^\(Intercept\)$`, "Intercept"},
		{`^I\(([\pL\pN._]+)\^2\)$`, "${1}²"},
		{`^I\(([\pL\pN._]+)\^3\)$`, "${1}³"},
		{`^I\((.*)\)(TRUE)?$`, "$1"},
		{`^scale\(([^(),]*)\)$`, "$1 (per SD)"},
		{`^(?:factor|as\.factor|relevel)\(([^(),]*)(?:,[^()]*(?:\([^()]*\)[^()]*)*)?\)(.+)$`, "$1: $2"},
		{`^([\w.]+\([^()]*(?:\([^()]*\)[^()]*)*\))(.+)$`, "$1: $2"},
	} {
		all = append(all, callLabel{regexp.MustCompile(form[0]), form[1]})
	}
	return all
})
