package regress

import (
	"fmt"
	"math"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// block collects the lines of one block of a Stan program.
type block struct{ lines []string }

// add appends lines. The program's braces set the indentation.
func (b *block) add(format string, args ...any) {
	b.lines = append(b.lines, strings.Split(fmt.Sprintf(format, args...), "\n")...)
}

// code is the lines without their comments.
func (b *block) code() string {
	var out strings.Builder
	for _, line := range b.lines {
		code, _, _ := strings.Cut(line, "//")
		out.WriteString(code + "\n")
	}
	return out.String()
}

// writer builds a model's program.
type writer struct {
	*Model
	functions, data, transformedData, parameters, transformed, model, generated block
	// Wherever the parts are computed, beforeParts and afterParts are too. beforeDraws is only for predictions.
	beforeParts, afterParts, beforeDraws block
	// summarized means that the program gets a factor of the rows in their place, and predicts that it generates log_lik and y_rep.
	summarized, predicts bool
}

// suffixed writes lines in which # stands for a suffix.
type suffixed string

func (*writer) with(suffix string) suffixed { return suffixed(suffix) }

func (s suffixed) name(text string) string { return strings.ReplaceAll(text, "#", string(s)) }

func (s suffixed) add(b *block, format string, args ...any) { b.add(s.name(format), args...) }

// Program is the Stan program that fits the model.
func (m *Model) Program() string { return m.write(false) }

// ProgramWithPredictions is Program for the user to edit. It has a named variable for each coefficient. It also
// generates log_lik and y_rep, unless the table is so large that the program has no row for each case.
func (m *Model) ProgramWithPredictions() string { return m.write(true) }

func (w *writer) code() (all string) {
	for _, b := range []*block{&w.data, &w.transformedData, &w.parameters, &w.transformed, &w.model, &w.generated} {
		all += b.code()
	}
	return all
}

func (m *Model) write(editable bool) string {
	w := &writer{Model: m, summarized: m.summarizes()}
	w.predicts = editable && !w.summarized && m.Counts() == nil
	w.declareResponses()
	for _, c := range m.components {
		c.write(w)
	}
	w.writeLikelihood()
	if w.predicts {
		w.writePredictions()
	}
	for _, definition := range functionsFor(w.code(), m.library) {
		w.functions.add("%s", definition)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "// %s\n", comment(strings.Join(strings.Fields(m.Design.Text()), " ")))
	for _, r := range m.Responses {
		of := strings.TrimSuffix(" of "+comment(r.label), " of ")
		fmt.Fprintf(&out, "// Family%s %s, link %s.\n", of, r.Family.Name, r.Link)
	}
	if editable {
		fmt.Fprintln(&out, w.writeNames())
	}
	w.functions.print(&out, "functions")
	w.data.print(&out, "data")
	w.transformedData.print(&out, "transformed data")
	w.parameters.print(&out, "parameters")
	w.transformed.print(&out, "transformed parameters")
	w.model.print(&out, "model")
	w.generated.print(&out, "generated quantities")
	return out.String()
}

// listed joins names for a comment, and cuts a long list short.
func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return strings.Join(names[:most], ", ") + fmt.Sprintf(" and %d more", len(names)-most)
	}
	return strings.Join(names, ", ")
}

// inUnits declares a bounded parameter that counts in about the given unit, so that random starts are of
// the right size. It returns the code for its value. A power of 2 keeps the bounds exact.
func (w *writer) inUnits(name string, p Prior, unit float64) string {
	unit = math.Exp2(math.Round(math.Log2(unit)))
	if unit == 1 {
		w.parameters.add("real%s %s;", bounds(p, unit), name)
		return name
	}
	w.parameters.add("real%s %s;  // in units of %s", bounds(p, unit), name, literal(unit))
	return literal(unit) + " * " + name
}

func (w *writer) writePrior(variable string, p Prior, remark string) {
	if remark != "" {
		remark = "  // " + comment(remark)
	}
	switch {
	case !p.own():
	case p.flat():
		w.model.add("// %s has a flat prior.%s", variable, remark)
	default:
		w.model.add("%s ~ %s;%s", variable, p.call(), remark)
	}
}

// rowArray declares one value for each row.
func rowArray(name string, integer bool) string {
	if integer {
		return "array[N] int " + name
	}
	return "vector[N] " + name
}

func (w *writer) declareResponses() {
	w.data.add("int<lower=0> N;  // rows")
	if w.summarized {
		return
	}
	if w.counted && w.Fitted.weights == nil {
		w.data.add("// A row of the table is repeated for each case that it counts.")
	}
	for _, r := range w.Responses {
		o := w.Fitted.Observed[r.index]
		for _, f := range r.fields(o) {
			if f.values != nil {
				w.data.add("%s;  // %s", rowArray(f.name, f.integer), comment(f.about))
			}
		}
		if r.indicated() && o.censoring.Any() {
			w.data.add("// Rows that are not censored have bounds like those of the rest, which only replicates depend on.")
		}
	}
	if w.Fitted.weights != nil {
		w.data.add("vector<lower=0>[N] weight;  // multiplies the row's log likelihood")
	}
}

func (w *writer) writeParts(b *block) {
	b.lines = append(b.lines, w.beforeParts.lines...)
	for _, p := range w.parts {
		if p.linear != nil {
			p.writeVariable(b)
		}
	}
	b.lines = append(b.lines, w.afterParts.lines...)
}

func (w *writer) weighted(code string) string {
	if w.Fitted.weights == nil {
		return code
	}
	return "weight[n] * (" + code + ")"
}

func (w *writer) writeLikelihood() {
	b := &w.model
	b.add("")
	if w.summarized {
		w.writeSummarizedLikelihood()
		return
	}
	w.writeParts(b)
	if w.rescor != nil {
		b.add("for (n in 1:N) {\ntarget += %s;\n}", w.weighted(w.rescor.logDensity((*Response).complete)))
		return
	}
	for _, r := range w.Responses {
		o, d := w.Fitted.Observed[r.index], r.density()
		statement := fmt.Sprintf("%s ~ %s(%s);", r.complete(), d.name, r.scope.expand(d.arguments))
		switch {
		case w.Fitted.weights != nil || o.censored() || o.truncation.Any() || r.jacobian != "":
			b.add("for (n in 1:N) {")
			w.writeRowLikelihood(b, r, r.complete(), "target +=")
			b.add("}")
		case strings.ContainsAny(withoutIndex(statement), "+-*/[") || functionsFor(statement, w.library) != nil:
			b.add("for (n in 1:N) {\n%s\n}", statement)
		default:
			b.add("%s", withoutIndex(statement))
		}
	}
}

// writeRowLikelihood passes the log likelihood of row n, which has the value y, to a statement such as "target +=".
func (w *writer) writeRowLikelihood(b *block, r *Response, y, statement string) {
	o, opening := w.Fitted.Observed[r.index], "if"
	for _, branch := range r.censoringBranches(o) {
		b.add("%s (%s) {\n%s %s;", opening, branch.condition, statement, w.weighted(r.logLik(o, y, branch.side)))
		opening = "} else if"
	}
	if o.censored() {
		b.add("} else {")
		defer b.add("}")
	}
	b.add("%s %s;", statement, w.weighted(r.logLik(o, y, 0)))
}

func (w *writer) writePredictions() {
	b := &w.generated
	b.add("vector[N] %s = rep_vector(0, N);", LogLikName)
	for _, r := range w.Responses {
		b.add("%s;", rowArray(r.replicateName(), r.Discrete()))
	}
	b.add("{")
	w.writeParts(b)
	b.lines = append(b.lines, w.beforeDraws.lines...)
	b.add("for (n in 1:N) {")
	var seen []string
	for _, r := range w.Responses {
		condition, y := "1", r.scope.expand("{y}")
		if r.imputation != nil {
			condition = r.imputation.place() + " == 0"
		}
		seen = append(seen, condition)
		switch {
		case w.rescor != nil:
		case r.imputation != nil:
			b.add("if (%s) {", condition)
			w.writeRowLikelihood(b, r, y, LogLikName+"[n] +=")
			b.add("}")
		default:
			w.writeRowLikelihood(b, r, y, LogLikName+"[n] +=")
		}
		w.writeReplicate(b, r)
	}
	if w.rescor != nil {
		b.add("%s[n] = %s;", LogLikName, w.weighted(w.rescor.logLik(seen)))
	}
	b.add("}\n}")
}

func (w *writer) writeReplicate(b *block, r *Response) {
	o, at, name := w.Fitted.Observed[r.index], w.with(r.suffix), r.replicateName()+rowIndex
	drawn := r.draw(o)
	if r.rejects(o) {
		drawn = r.truncatedDraw(o)
	}
	b.add("%s = %s;", name, drawn)
	least, greatest := "fmin", "fmax"
	if r.Discrete() {
		least, greatest = "min", "max"
	}
	if o.censoring.Lower != nil {
		at.add(b, "%s = %s(%[1]s, censor_lower#[n]);", name, greatest)
	}
	if o.censoring.Upper != nil {
		at.add(b, "%s = %s(%[1]s, censor_upper#[n]);", name, least)
	}
	if o.interval.Any() {
		at.add(b, "if (interval_lower#[n] <= %s && %[1]s <= interval_upper#[n]) {\n%[1]s = %s[n];\n}", name, r.stanName())
	}
}

func (b *block) print(out *strings.Builder, name string) {
	if len(b.lines) == 0 {
		return
	}
	out.WriteString(name + " {\n")
	depth := 1
	for _, line := range b.lines {
		code, _, _ := strings.Cut(line, "//")
		if strings.HasPrefix(code, "}") {
			depth--
		}
		if line != "" {
			out.WriteString(strings.Repeat("  ", depth) + line)
		}
		out.WriteByte('\n')
		if strings.HasSuffix(strings.TrimSpace(code), "{") {
			depth++
		}
	}
	out.WriteString("}\n")
}

// bounds declares the range of a prior for a variable that counts in the given unit.
func bounds(p Prior, unit float64) string {
	var parts []string
	if special.IsFinite(p.Lower) {
		parts = append(parts, "lower="+literal(p.Lower/unit))
	}
	if special.IsFinite(p.Upper) {
		parts = append(parts, "upper="+literal(p.Upper/unit))
	}
	if parts == nil {
		return ""
	}
	return "<" + strings.Join(parts, ", ") + ">"
}
