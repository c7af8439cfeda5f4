package regress

import (
	"fmt"
	"slices"
	"strings"
)

// truncatedCode draws between bounds. Where rejection is slow, it inverts the distribution function by bisection.
const truncatedCode = `// Draws a value that is not truncated: by rejection or, where that fails, by bisection.
<type> <name>(<arguments>) {
for (attempt in 1:20) {
<type> drawn = <draw>;
if (<inside>) {
return drawn;
}
}
real wanted = <recorded> - exponential_rng(1);
<type> near = <near>;
<type> far = <far>;<search>
for (halving in 1:45) {
<type> middle = near + (far - near) <divide> 2;
if (middle == near) {
break;
} else if (<beyond middle> > wanted) {
near = middle;
} else {
far = middle;
}
}
return near > far ? near : far;
}`

// truncations are the ways in which rows can be truncated, by the start of the name of the function that draws them.
var truncations = []struct {
	name         string
	lower, upper bool
}{{"above", true, false}, {"below", false, true}, {"between", true, true}}

// ownArguments lists the placeholders of the response's distribution.
func (r *Response) ownArguments() (names []string) {
	for _, match := range placeholder().FindAllStringSubmatch(r.distribution().arguments, -1) {
		if !slices.Contains(names, match[2]) {
			names = append(names, match[2])
		}
	}
	return names
}

// truncatedDraw is the code for a draw that respects truncation.
func (r *Response) truncatedDraw(o *Observed) string {
	recorded := r.recorded(o)
	arguments := slices.DeleteFunc([]string{recorded.low, recorded.high}, func(bound string) bool { return bound == "" })
	for _, name := range r.ownArguments() {
		arguments = append(arguments, "{"+name+"}")
	}
	name := "between"
	for _, t := range truncations {
		if t.lower == (recorded.low != "") && t.upper == (recorded.high != "") {
			name = t.name
		}
	}
	return r.scope.expand(fmt.Sprintf("%s%s_rng(%s)", name, r.suffix, strings.Join(arguments, ", ")))
}

// truncatedDraws defines the functions that [Response.truncatedDraw] calls.
func (r *Response) truncatedDraws() (definitions []string) {
	if !r.design.Truncation.Any() && r.design.Entry == nil || !r.Family.canBeBounded() {
		return nil
	}
	for _, t := range truncations {
		definitions = append(definitions, r.defineTruncatedDraw(t.name, t.lower, t.upper))
	}
	return definitions
}

func (r *Response) defineTruncatedDraw(name string, lower, upper bool) string {
	d, values, inside := r.distribution(), r.Family.values, scope{}
	kind := values.kind()
	var recorded span
	var arguments, conditions []string
	if lower {
		recorded.low, arguments, conditions = "low", append(arguments, kind+" low"), append(conditions, "drawn > low")
	}
	if upper {
		recorded.high, arguments, conditions = "high", append(arguments, kind+" high"), append(conditions, "drawn <= high")
	}
	for _, parameter := range r.ownArguments() {
		inside[parameter] = plain(parameter)
		arguments = append(arguments, map[bool]string{true: "int ", false: "real "}[parameter == "trials"]+parameter)
	}
	// The search runs from a bound to the far end of the range, over the part of the distribution that lies beyond a candidate.
	near, end, direction := "low", values.most, "+"
	beyond := func(y string) string { return d.logProbability(span{y, recorded.high}) }
	if !lower {
		near, end, direction = "high", values.least-r.step(), "-"
		beyond = func(y string) string { return d.logProbability(span{"", y}) }
	}
	far, search := near+" "+direction+" 1", "\nwhile ("+beyond("far")+" > wanted) {\nfar += 3 * (far - near);\n}"
	switch {
	case lower && upper:
		far, search = "high", ""
	case reals.valid(end):
		far, search = literal(end), ""
	case !values.discrete:
		far = fmt.Sprintf("%s %s 1e-6 * fmax(abs(%[1]s), 1e-6)", near, direction)
	}
	return inside.expand(strings.NewReplacer(
		"<type>", kind, "<name>", name+r.suffix+"_rng", "<arguments>", strings.Join(arguments, ", "), "<draw>", d.draw(),
		"<inside>", strings.Join(conditions, " && "), "<recorded>", d.logProbability(recorded), "<near>", near, "<far>", far, "<search>", search,
		"<divide>", map[bool]string{true: "%/%", false: "/"}[values.discrete], "<beyond middle>", beyond("middle"),
	).Replace(truncatedCode))
}
