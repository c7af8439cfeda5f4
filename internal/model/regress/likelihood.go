package regress

import (
	"fmt"
	"strings"
)

const autoregressionCode = `vector[N] error = %s - eta;
matrix[P, P] phi = coefficients_by_order(partial);
for (n in 1:N) {
for (k in 1:lags[n]) {
eta[n] += phi[lags[n], k] * error[before[n, k]];
}
// With fewer than P rows before it, a row is harder to predict.
for (k in (lags[n] + 1):P) {
row_sigma[n] /= sqrt(1 - square(partial[k]));
}
}`

// writeRowParameters computes eta, and row_sigma if sigma differs between rows.
func (w *writer) writeRowParameters(b *block) {
	b.add("vector[N] eta = %s;", linearCode(w.mean, w.Fitted.mean))
	for _, t := range w.groupOrder() {
		b.add("%s", numbered(groupCode, t))
	}
	if w.sigma != nil {
		b.add("vector[N] row_sigma = exp(%s);", linearCode(w.sigma, w.Fitted.sigma))
	} else if w.ar != nil {
		b.add("vector[N] row_sigma = rep_vector(sigma, N);")
	}
	if w.ar != nil && w.Family == lognormal {
		b.add(autoregressionCode, "log(y)")
	} else if w.ar != nil {
		b.add(autoregressionCode, "y")
	}
}

// usesDirect reports whether the density takes the linear predictor in place of the mean.
func (m *Model) usesDirect() bool { return m.Family.direct != "" && m.Link == m.Family.Links[0] }

// call names the response's distribution and its arguments, for all rows or,
// with index "[n]", for one. A density may have a form that the other functions lack.
func (w *writer) call(index string, density bool) (name, arguments string) {
	name, mean, scale := w.Family.distribution, "eta"+index, w.Family.scale
	switch {
	case w.Family == ordinal && w.Link == "logit":
		name = "ordered_logistic"
	case w.Family == ordinal:
		name = "ordered_probit"
	case density && w.usesDirect():
		name = w.Family.direct
	default:
		mean = fmt.Sprintf(links[w.Link].stan, mean)
	}
	if w.sigma != nil || w.ar != nil {
		scale = "row_sigma" + index
	}
	return name, strings.NewReplacer("{mean}", mean, "{scale}", scale, "{trials}", "trials"+index, "cutpoints", w.cutpointsName()).Replace(w.Family.stan)
}

// logProbability is the code for the chance of a value from lower to upper. Either may be empty.
func (w *writer) logProbability(lower, upper string) string {
	name, arguments := w.call("[n]", false)
	tail := func(suffix, bound string) string {
		return fmt.Sprintf("%s_%s(%s | %s)", name, suffix, bound, arguments)
	}
	if lower == "" {
		return tail("lcdf", upper)
	}
	if w.Discrete() {
		lower += " - 1"
	}
	if upper == "" {
		return tail("lccdf", lower)
	}
	return "log_diff_exp(" + tail("lcdf", upper) + ", " + tail("lcdf", lower) + ")"
}

// logChanceOfInterval takes the difference in the tail that keeps its digits.
func (w *writer) logChanceOfInterval() string {
	from, past := w.logProbability("interval_lower[n]", ""), strings.Replace(w.logProbability("", "interval_upper[n]"), "_lcdf", "_lccdf", 1)
	return fmt.Sprintf("%s < log(0.5)\n    ? log_diff_exp(%[1]s, %s)\n    : %s", from, past, w.logProbability("interval_lower[n]", "interval_upper[n]"))
}

func rowBound(values []float64, name string) string {
	if values == nil {
		return ""
	}
	return name + "[n]"
}

// writeRowLikelihood passes the log likelihood of row n to a statement such as "target +=".
func (w *writer) writeRowLikelihood(b *block, statement string) {
	r := w.Fitted
	lower, upper := rowBound(r.truncation.Lower, "truncate_lower"), rowBound(r.truncation.Upper, "truncate_upper")
	emit := func(code string) {
		if r.truncation.Any() {
			if code += " - " + w.logProbability(lower, upper); r.weights != nil {
				code = "(" + code + ")"
			}
		}
		if r.weights != nil {
			code = "weight[n] * " + code
		}
		b.add("%s %s;", statement, code)
	}
	opening := "if"
	if r.censoring.Lower != nil {
		b.add("if (y[n] <= censor_lower[n]) {")
		emit(w.logProbability(lower, "censor_lower[n]"))
		opening = "} else if"
	}
	if r.censoring.Upper != nil {
		b.add("%s (y[n] >= censor_upper[n]) {", opening)
		emit(w.logProbability("censor_upper[n]", upper))
		opening = "} else if"
	}
	if r.interval.Any() {
		b.add("%s (interval_lower[n] <= y[n] && y[n] <= interval_upper[n]) {", opening)
		b.add("real log_chance = %s;", w.logChanceOfInterval())
		emit("log_chance")
	}
	if r.censored() {
		b.add("} else {")
		defer b.add("}")
	}
	name, arguments := w.call("[n]", true)
	suffix := "lpdf"
	if w.Discrete() {
		suffix = "lpmf"
	}
	emit(fmt.Sprintf("%s_%s(y[n] | %s)", name, suffix, arguments))
}

func (w *writer) writeLikelihood() {
	w.model.add("")
	if w.summarized {
		w.writeSummarizedLikelihood()
		return
	}
	w.writeRowParameters(&w.model)
	if r := w.Fitted; r.weights == nil && !r.censored() && !r.truncation.Any() {
		name, arguments := w.call("", true)
		w.model.add("y ~ %s(%s);", name, arguments)
		return
	}
	w.model.add("for (n in 1:N) {")
	w.writeRowLikelihood(&w.model, "target +=")
	w.model.add("}")
}

func (w *writer) writeSummarizedLikelihood() {
	l, weights, width := w.mean, "[-1]'", 1
	if k := len(l.coefficients); k > 0 {
		weights, width = "append_row(b, -1)", width+k
	}
	w.data.add("// A normal likelihood needs no more of the rows than R, from the QR decomposition of")
	if l.intercept == nil {
		w.data.add("// [X, y - offset].")
	} else {
		w.data.add("// [1, X - X_means, y - offset - y_mean].\nreal y_mean;")
		weights, width = "append_row("+l.interceptName()+" - y_mean, "+weights+")", width+1
	}
	w.data.add("matrix[%d, %[1]d] R;", width)
	w.model.add("real squared_residuals = dot_self(R * %s);", weights)
	w.model.add("target += -N * log(sigma) - 0.5 * squared_residuals / square(sigma);")
}

func (w *writer) writePredictions() {
	b, r := &w.generated, w.Fitted
	b.add("vector[N] %s;\n%s;\n{", LogLikName, w.rowArray(ReplicateName))
	w.writeRowParameters(b)
	b.add("for (n in 1:N) {")
	w.writeRowLikelihood(b, LogLikName+"[n] =")
	name, arguments := w.call("[n]", false)
	draw := fmt.Sprintf("y_rep[n] = %s_rng(%s);", name, arguments)
	b.add("%s", draw)
	var outside []string
	if r.truncation.Lower != nil {
		outside = append(outside, "y_rep[n] < truncate_lower[n]")
	}
	if r.truncation.Upper != nil {
		outside = append(outside, "y_rep[n] > truncate_upper[n]")
	}
	if outside != nil {
		b.add("while (%s) {\n%s\n}", strings.Join(outside, " || "), draw)
	}
	least, greatest := "fmin", "fmax"
	if w.Discrete() {
		least, greatest = "min", "max"
	}
	if r.censoring.Lower != nil {
		b.add("y_rep[n] = %s(y_rep[n], censor_lower[n]);", greatest)
	}
	if r.censoring.Upper != nil {
		b.add("y_rep[n] = %s(y_rep[n], censor_upper[n]);", least)
	}
	if r.interval.Any() {
		b.add("if (interval_lower[n] <= y_rep[n] && y_rep[n] <= interval_upper[n]) {\ny_rep[n] = y[n];\n}")
	}
	b.add("}\n}")
}
