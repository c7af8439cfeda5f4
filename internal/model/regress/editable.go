package regress

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
)

// ShowFirst begins a comment that names the variables which a fit of the program lists first.
const ShowFirst = "// Show first:"

const namesInLine = 6

var notIdentifier = lazy.Regexp(`[^A-Za-z0-9]+`)

// writeNames gives each reported parameter a variable that is named after it, as brms
// names them, and returns the comment that has mixwell list those before the working ones.
func (w *writer) writeNames() string {
	taken := map[string]bool{}
	for _, name := range identifier().FindAllString(w.code(), -1) {
		taken[name] = true
	}
	var shown []string
	for _, p := range w.Parameters {
		base, _, _ := strings.Cut(p.Column, "[")
		switch p.Class {
		case Effect:
		case Scale, Tail, Cutpoint, Autoregression, Wiggliness, Share, Shrinkage:
			shown = append(shown, base)
		default:
			name := stanName(p)
			for n := 2; taken[name]; n++ {
				name = stanName(p) + "_" + strconv.Itoa(n)
			}
			taken[name], shown = true, append(shown, name)
			w.transformed.add("real %s = %s;  // %s", name, p.Column, comment(p.Name))
		}
	}
	var lines []string
	for names := range slices.Chunk(slices.Compact(shown), namesInLine) {
		lines = append(lines, ShowFirst+" "+strings.Join(names, ", "))
	}
	return strings.Join(lines, "\n")
}

// stanName spells a parameter's name with the letters that Stan allows.
func stanName(p *Parameter) string {
	name := p.Name
	if p.IsCoefficient() {
		name = "b_" + name
	}
	return strings.TrimRight(notIdentifier().ReplaceAllString(name, "_"), "_")
}
