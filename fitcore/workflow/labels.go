package workflow

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/internal/model/regress"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// labels words the names of a formula fit's parameters for a reader: "arm: drug × year" for armdrug:year.
type labels struct {
	// columns has those of the model matrices that come straight from the table, or from a smooth.
	columns map[string]string
	// owners has the prefix of each response, category or parameter that has coefficients of its own: "sigma_" for sigma_x.
	owners map[string]string
	family string
}

// straightPart ends the label of a smooth's coefficient, which means nothing without the rest of its curve.
const straightPart = ", straight part"

func labelsOf(ctx context.Context, f *fitcore.Fit, m *regress.Model) (labels, error) {
	covariates, err := formulaCovariates(ctx, f)
	l := labels{map[string]string{}, m.Owners(), m.Family.Name}
	for _, c := range covariates {
		for _, level := range c.Levels {
			for _, name := range []string{c.Name, "`" + c.Name + "`"} {
				l.columns[name+level] = c.Name + ": " + level
			}
		}
	}
	// A column dose2 of numbers is not the level 2 of a column dose.
	for _, c := range covariates {
		l.columns[c.Name], l.columns["`"+c.Name+"`"] = c.Name, c.Name
	}
	for _, r := range m.Design.Responses {
		for _, part := range r.Parts {
			for _, smooth := range part.Smooths {
				l.columns[smooth.Name] = smooth.Label + straightPart
			}
		}
	}
	return l, err
}

func (l labels) parameter(name string) string {
	if known, ok := l.columns[name]; ok {
		return known
	}
	base, indices := draws.Split(name)
	group, spread := strings.CutPrefix(base, "sd_")
	paired, correlation := strings.CutPrefix(base, "cor_")
	smooth, wiggliness := strings.CutPrefix(name, "sds_")
	response, residual := strings.CutPrefix(name+"_", "sigma_")
	switch {
	case name == "sigma" && l.family == "student":
		return "Residual scale"
	case name == "sigma":
		return "Residual SD"
	case residual && l.owners[response] != "":
		return l.owners[response] + ", sigma"
	case spread && len(indices) == 1:
		return fmt.Sprintf("SD of %s, by %s", l.coefficient(indices[0]), group)
	case correlation && len(indices) == 2:
		return fmt.Sprintf("Correlation of %s and %s, by %s", l.coefficient(indices[0]), l.coefficient(indices[1]), paired)
	case base == "rescor" && len(indices) == 2:
		return fmt.Sprintf("Residual correlation of %s and %s", cmp.Or(l.owners[indices[0]+"_"], indices[0]), cmp.Or(l.owners[indices[1]+"_"], indices[1]))
	case base == "cutpoint" && len(indices) == 1:
		return "Cut point " + strings.ReplaceAll(indices[0], "|", " | ")
	case wiggliness && strings.HasSuffix(l.coefficient(smooth), straightPart):
		return strings.TrimSuffix(l.coefficient(smooth), straightPart) + ", wiggliness"
	}
	return l.coefficient(name)
}

// coefficient puts the owner, if there is one, before the column. One prefix may begin another, so the longest counts.
func (l labels) coefficient(name string) string {
	for end := len(name) - 1; end > 0 && l.columns[name] == ""; end-- {
		if owner, ok := l.owners[name[:end]]; ok {
			return owner + ", " + l.column(name[end:])
		}
	}
	return l.column(name)
}

// column words a product of the model matrix. A level may itself hold a colon, so the longest known start goes first.
func (l labels) column(name string) string {
	if known, ok := l.columns[name]; ok {
		return known
	}
	first := -1
	for i, char := range name {
		if _, known := l.columns[name[:i]]; char == ':' && (known || first < 0 && strings.Count(name[:i], "(") == strings.Count(name[:i], ")")) {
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
