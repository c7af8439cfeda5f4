package plots

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/chart"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/present"
)

var transforms = map[string]func(float64) float64{
	"log": math.Log, "log10": math.Log10, "log1p": math.Log1p, "exp": math.Exp, "sqrt": math.Sqrt, "abs": math.Abs,
	"square":    func(x float64) float64 { return x * x },
	"inv":       func(x float64) float64 { return 1 / x },
	"logit":     func(p float64) float64 { return math.Log(p / (1 - p)) },
	"inv_logit": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"atanh":     math.Atanh,
}

// Transforms lists the functions that Options.Transforms may name.
func Transforms() []string { return slices.Sorted(maps.Keys(transforms)) }

// transformNamed returns nil for the empty name, which means no transformation.
func transformNamed(name string) (func(float64) float64, error) {
	function, ok := transforms[name]
	if !ok && name != "" {
		return nil, fmt.Errorf("there is no transformation %.40q: use %s", name, strings.Join(Transforms(), ", "))
	}
	return function, nil
}

// splitIndex cuts beta[1,2] into "beta" and "[1,2]".
func splitIndex(name string) (base, index string) {
	base, _ = draws.Split(name)
	return base, name[len(base):]
}

// names has the labels of a formula's columns and levels.
func (o *Options) names() present.Names { return o.Labels }

// Label returns what a figure or table calls a variable.
func (o *Options) Label(name string) string {
	base, index := splitIndex(name)
	spelt := unquoted(base)
	index = backticked().ReplaceAllStringFunc(index, unquote)
	if o.Greek {
		spelt = inGreek(spelt)
	}
	if o.Greek && strings.Trim(index, "[],0123456789") == "" {
		index = subscripts.Replace(index)
	}
	return cmp.Or(o.Labels[name], cmp.Or(o.Labels[base], spelt)+index)
}

var (
	backticked = lazy.Regexp("`(?:[^`\\\\]|\\\\.)+`")
	// A coefficient is quoted without need if a parameter of the model has its name.
	namesake = lazy.Regexp("^`[\\pL][\\pL\\pN_.]*`$")
)

// unquoted drops the backticks in which a formula writes a column such as `body mass`.
func unquoted(name string) string {
	if namesake().MatchString(name) {
		return unquote(name) + " (coefficient)"
	}
	return backticked().ReplaceAllStringFunc(name, unquote)
}

func unquote(name string) string { return unescaped.Replace(name[1 : len(name)-1]) }

var unescaped = strings.NewReplacer("\\`", "`", `\\`, `\`)

var subscripts = strings.NewReplacer("[", "", "]", "",
	"0", "₀", "1", "₁", "2", "₂", "3", "₃", "4", "₄", "5", "₅", "6", "₆", "7", "₇", "8", "₈", "9", "₉")

// greekAlphabet follows Unicode's order, which has a final sigma before sigma.
var greekAlphabet = strings.Fields("alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho - sigma tau upsilon phi chi psi omega")

// inGreek replaces the names of Greek letters between underscores: sigma_y is σ_y.
func inGreek(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		letter := slices.Index(greekAlphabet, strings.ToLower(word))
		switch {
		case letter < 0 || word == "-":
		case word == greekAlphabet[letter]:
			words[i] = string('α' + rune(letter))
		default:
			words[i] = string('Α' + rune(letter))
		}
	}
	return strings.Join(words, "_")
}

// number formats a value for a label.
func number(v float64) string { return chart.Number(v, 3) }

func percent(share float64) string { return chart.Number(100*share, 3) + "%" }

// listed joins the first few items and counts the rest.
func listed(items []string, separator string) string {
	const few = 8
	if len(items) > few {
		return fmt.Sprintf("%s%sand %s more", strings.Join(items[:few], separator), separator, present.Thousands(len(items)-few))
	}
	return strings.Join(items, separator)
}
