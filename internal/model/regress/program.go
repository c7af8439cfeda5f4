package regress

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// block collects the lines of one block of a Stan program.
type block struct{ lines []string }

// add appends lines. The program's braces set the indentation.
func (b *block) add(format string, args ...any) {
	b.lines = append(b.lines, strings.Split(fmt.Sprintf(format, args...), "\n")...)
}

// comment makes a user's text safe for the rest of a line.
func comment(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}

// writer builds a model's program.
type writer struct {
	*Model
	functions, data, transformedData, parameters, transformed, model, generated block
	// summarized means that the program gets a factor of the rows in their place.
	summarized bool
}

// Program is the Stan program that fits the model. Users' names appear only in its comments.
func (m *Model) Program() string { return m.write(false) }

// ProgramWithPredictions is Program for the user to edit. It has a named variable for each coefficient. It also
// generates log_lik and y_rep, unless the table is so large that the program has no row for each case.
func (m *Model) ProgramWithPredictions() string { return m.write(true) }

// summarizes reports whether the rows are many and matter only through the QR factor of [1 X y].
func (m *Model) summarizes() bool {
	const manyCells = 1_000_000
	r := m.Fitted
	plain := m.Family == gaussian && m.Link == "identity" && m.scale != nil && m.groups == nil && m.ar == nil &&
		r.weights == nil && !r.censored() && !r.truncation.Any()
	return plain && r.Len()*(len(r.mean.columns)+10) > manyCells && r.Len() > 2*len(r.mean.columns)
}

func (m *Model) write(editable bool) string {
	w := &writer{Model: m, summarized: m.summarizes()}
	w.declareResponse()
	w.writeLinear(m.mean, m.Fitted.mean)
	if m.sigma != nil {
		w.writeLinear(m.sigma, m.Fitted.sigma)
	}
	w.writeCutpoints()
	for _, p := range []*Parameter{m.scale, m.nu} {
		if p != nil {
			w.parameters.add("real%s %s;", bounds(p.Prior, 1), p.Column)
			w.writePrior(p.Column, p.Prior, "")
		}
	}
	w.writeAutoregression()
	w.writeGroups()
	w.writeLikelihood()
	if editable && !w.summarized && m.Counts() == nil {
		w.writePredictions()
	}
	var out strings.Builder
	fmt.Fprintf(&out, "// %s\n// Family %s, link %s.\n", comment(strings.Join(strings.Fields(m.Design.Text()), " ")), m.Family.Name, m.Link)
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
		if out.WriteByte('\n'); strings.HasSuffix(strings.TrimSpace(code), "{") {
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

func (w *writer) writePrior(variable string, p Prior, remark string) {
	if remark != "" {
		remark = "  // " + comment(remark)
	}
	if p.joint {
		return
	}
	if p.flat() {
		w.model.add("// %s has a flat prior.%s", variable, remark)
	} else {
		w.model.add("%s ~ %s;%s", variable, p.call(), remark)
	}
}

// rowArray declares one value for each row, of the response's type.
func (w *writer) rowArray(name string) string {
	if w.Discrete() {
		return "array[N] int " + name
	}
	return "vector[N] " + name
}

func (w *writer) declareResponse() {
	w.data.add("int<lower=0> N;  // rows")
	if w.summarized {
		return
	}
	w.data.add("%s;  // %s", w.rowArray("y"), comment(w.Design.ResponseName))
	r := w.Fitted
	if w.counted && r.weights == nil {
		w.data.add("// A row of the table is repeated for each case that it counts.")
	}
	if w.indicated() && r.censoring.Any() {
		w.data.add("// Rows that are not censored have bounds like those of the rest, which only y_rep depends on.")
	}
	for _, optional := range []struct {
		values      []float64
		declaration string
	}{
		{r.trials, "array[N] int<lower=0> trials;"},
		{r.weights, "vector<lower=0>[N] weight;  // multiplies the row's log likelihood"},
		{r.censoring.Lower, w.rowArray("censor_lower") + ";  // y at this bound stands for any value up to it"},
		{r.censoring.Upper, w.rowArray("censor_upper") + ";  // y at this bound stands for any value from it up"},
		{r.interval.Lower, w.rowArray("interval_lower") + ";  // y from here to interval_upper stands for any such value"},
		{r.interval.Upper, w.rowArray("interval_upper") + ";  // below interval_lower in the other rows"},
		{r.truncation.Lower, w.rowArray("truncate_lower") + ";  // smaller values are never recorded"},
		{r.truncation.Upper, w.rowArray("truncate_upper") + ";  // larger values are never recorded"},
	} {
		if optional.values != nil {
			w.data.add("%s", optional.declaration)
		}
	}
}

func (w *writer) writeLinear(l *linear, p predictors) {
	// In these lines # stands for the predictor's suffix.
	add := func(b *block, format string, args ...any) { b.add(strings.ReplaceAll(format, "#", l.suffix), args...) }
	k := len(l.coefficients)
	if p.offset != nil && !w.summarized {
		add(&w.data, "vector[N] known#;  // the offset")
	}
	if k > 0 {
		add(&w.data, "int<lower=1> K#;  // coefficients")
		if !w.summarized {
			add(&w.data, "matrix[N, K#] X#;")
		}
		if l.centered {
			add(&w.data, "row_vector[K#] X#_means;")
		}
		if l.centered && !w.summarized {
			add(&w.transformedData, "matrix[N, K#] X#_centered = X# - rep_matrix(X#_means, N);")
		}
	}
	if l.intercept != nil {
		w.writeIntercept(l)
	}
	if k == 0 {
		return
	}
	start, free := "rep_vector(0, K#)", len(l.free())
	if free > 0 {
		size := "K#"
		if free < k {
			size = strconv.Itoa(free)
		}
		if start = "b#_basis * b#_free"; !l.centered {
			add(&w.data, "vector[K#] b#_start;")
			start = "b#_start + " + start
		}
		add(&w.data, "matrix[K#, "+size+"] b#_basis;  // undoes the scales and correlations of the columns of X#")
		add(&w.parameters, "vector["+size+"] b#_free;")
	}
	add(&w.transformed, "vector[K#] b# = "+start+";")
	for j, c := range l.coefficients {
		if c.Prior.bounded() {
			unit := math.Exp2(math.Round(math.Log2(l.step() / l.spreads[j]))) // a power of 2 keeps the bounds exact
			add(&w.parameters, "real%s b#_%d;  // in units of %s", bounds(c.Prior, unit), j+1, literal(unit))
			add(&w.transformed, "b#[%d] = %s * b#_%d;", j+1, literal(unit), j+1)
		}
		w.writePrior(c.Column, c.Prior, c.Name)
	}
	if l.intercept != nil {
		add(&w.transformed, "real Intercept# = Intercept#_centered - X#_means * b#;")
	}
	w.writeJoint(l)
}

func (w *writer) writeJoint(l *linear) {
	j, s := &l.joint, l.suffix
	if j.axes == nil {
		return
	}
	terms, size := "b"+s, "K"+s
	if l.intercept != nil {
		terms, size = fmt.Sprintf("append_row(b%s, %s)", s, l.interceptOfPrior()), size+" + 1"
	}
	w.data.add("int<lower=1> A%s;  // coefficients that share a prior", s)
	w.data.add("matrix[A%s, %s] prior%[1]s_axes;  // takes them to uncorrelated, standardised columns", s, size)
	w.data.add("vector[A%s] prior%[1]s_center;  // where the predictor, less any offset, is %s in every row", s, literal(j.level))
	w.model.add("// A weak prior that does not depend on the origins, units or contrasts of the columns.")
	w.model.add("prior%s_axes * %s ~ normal(prior%[1]s_center, %[3]s);", s, terms, literal(j.scale))
}

// interceptOfPrior is the intercept that its prior is for.
func (l *linear) interceptOfPrior() string {
	if l.priorIsCentered() {
		return l.interceptName()
	}
	return l.intercept.Column
}

// interceptName is the intercept that the program samples.
func (l *linear) interceptName() string {
	if len(l.coefficients) > 0 {
		return l.intercept.Column + "_centered"
	}
	return l.intercept.Column
}

func (w *writer) writeIntercept(l *linear) {
	prior, name, remark := l.intercept.Prior, l.interceptName(), ""
	if len(l.coefficients) > 0 {
		remark = "  // with the predictors at their means"
	}
	transform := bounds(prior, 1)
	if transform == "" {
		transform = fmt.Sprintf("<offset=%s, multiplier=%s>", literal(roundTo(l.level, l.unit)), literal(short(l.unit/2)))
	}
	w.parameters.add("real%s %s;%s", transform, name, remark)
	w.writePrior(l.interceptOfPrior(), prior, "")
}

// linearCode is a linear predictor without its group terms, as a Stan vector.
func linearCode(l *linear, p predictors) string {
	var terms []string
	if l.intercept != nil {
		terms = append(terms, l.interceptName())
	}
	switch s := l.suffix; {
	case len(l.coefficients) > 0 && l.centered:
		terms = append(terms, "X"+s+"_centered * b"+s)
	case len(l.coefficients) > 0:
		terms = append(terms, "X"+s+" * b"+s)
	case p.offset == nil:
		return "rep_vector(" + at(terms, 0, "0") + ", N)"
	}
	if p.offset != nil {
		terms = append(terms, "known"+l.suffix)
	}
	return strings.Join(terms, " + ")
}

// cutpointsName is the vector that goes with the centred predictor.
func (w *writer) cutpointsName() string {
	if len(w.mean.coefficients) > 0 {
		return "cutpoints_centered"
	}
	return "cutpoints"
}

func (w *writer) writeCutpoints() {
	if w.cutpoints == nil {
		return
	}
	w.data.add("int<lower=2> C;  // categories: %s", comment(strings.Join(w.Categories, " < ")))
	w.parameters.add("ordered[C - 1] %s;", w.cutpointsName())
	if len(w.mean.coefficients) > 0 {
		w.transformed.add("vector[C - 1] cutpoints = cutpoints_centered + X_means * b;")
	}
	w.writePrior(w.cutpointsName(), w.cutpoints[0].Prior, "")
}

const autoregressionFunction = `// Row k holds the coefficients that best predict an error from the k before it (Durbin-Levinson).
matrix coefficients_by_order(vector partial) {
int P = rows(partial);
matrix[P, P] phi = diag_matrix(partial);
for (k in 2:P) {
for (j in 1:(k - 1)) {
phi[k, j] = phi[k - 1, j] - partial[k] * phi[k - 1, k - j];
}
}
return phi;
}`

func (w *writer) writeAutoregression() {
	if w.ar == nil {
		return
	}
	w.functions.add(autoregressionFunction)
	w.data.add("int<lower=1> P;  // order of the autoregression")
	w.data.add("array[N] int<lower=0, upper=P> lags;  // how many rows come just before this one")
	w.data.add("array[N, P] int<lower=0, upper=N> before;  // those rows, the nearest first")
	w.parameters.add("// Partial autocorrelations between -1 and 1 make the errors stationary.")
	var names []string
	for i, p := range w.ar {
		names = append(names, fmt.Sprint("partial_", i+1))
		w.parameters.add("real%s %s;", bounds(p.Prior, 1), names[i])
		w.writePrior(names[i], p.Prior, "")
	}
	w.transformed.add("vector[P] partial = [%s]';", strings.Join(names, ", "))
	w.transformed.add("row_vector[P] ar = coefficients_by_order(partial)[P];")
}

const groupFunction = `// Maps z to the effects of each group, so that z stays close to standard normal.
// A group that has little data comes out non-centered, and one that has much, centered.
// The weights and residuals only guide the sampler; any others give the same posterior.
array[] vector group_effects_jacobian(array[] vector z, matrix prior_factor, array[] int group, matrix Z,
                                      vector weight, vector residual, real noise) {
int J = size(z);
int M = cols(Z);
matrix[M, M] prior_precision = chol2inv(prior_factor);
array[J] matrix[M, M] information = rep_array(rep_matrix(0, M, M), J);
array[J] vector[M] evidence = rep_array(rep_vector(0, M), J);
array[J] vector[M] effects;
for (n in 1:size(group)) {
information[group[n]] += weight[n] * (Z[n]' * Z[n]);
evidence[group[n]] += (weight[n] * Z[n]') * residual[n];
}
for (j in 1:J) {
matrix[M, M] L = cholesky_decompose(prior_precision + information[j] * inv_square(noise));
vector[M] shifted = z[j] + mdivide_left_tri_low(L, evidence[j] * inv_square(noise));
effects[j] = mdivide_right_tri_low(shifted', L)';
jacobian += -sum(log(diagonal(L)));
}
return effects;
}`

// groupCode adds the effects of term # to eta.
const groupCode = "for (n in 1:N) {\neta[n] += Z_#[n] * r_#[group_#[n]];\n}"

// originCode reports a term that is sampled at its baseline.
const originCode = `vector[M_#] sd_#%[1]s;
matrix[M_#, M_#] Omega_#%[1]s;
array[J_#] vector[M_#] r_#%[1]s;
{
matrix[M_#, M_#] covariance = tcrossprod(to_origin_# * diag_pre_multiply(sd_#, L_#));
sd_#%[1]s = sqrt(diagonal(covariance));
Omega_#%[1]s = quad_form_diag(covariance, inv(sd_#%[1]s));
for (j in 1:J_#) {
r_#%[1]s[j] = to_origin_# * r_#[j];
}
}`

func numbered(code string, term int) string {
	return strings.ReplaceAll(code, "#", strconv.Itoa(term+1))
}

func (w *writer) writeGroups() {
	if w.groups == nil {
		return
	}
	w.functions.add(groupFunction)
	factors := make([]string, len(w.groups))
	for t, g := range w.groups {
		factors[t] = w.writeGroup(t, g)
	}
	noise := "1"
	if w.scalesWithSigma() {
		noise = "sigma"
	}
	w.transformed.add("{\nvector[N] eta = %s;", linearCode(w.mean, w.Fitted.mean))
	for position, t := range w.groupOrder() {
		w.transformed.add(numbered("r_# = group_effects_jacobian(z_#, %s, group_#, Z_#, guide_weight_#, guide_# - eta, %s);", t), factors[t], noise)
		if position < len(w.groups)-1 {
			w.transformed.add("%s", numbered(groupCode, t))
		}
	}
	w.transformed.add("}")
	for t, g := range w.groups {
		if g.atBaseline {
			w.transformed.add(numbered(originCode, t), reportedSuffix)
		}
	}
}

// writeGroup declares one term and returns the Cholesky factor of its covariance as code.
func (w *writer) writeGroup(t int, g *group) string {
	add := func(b *block, format string, args ...any) { b.add(numbered(format, t), args...) }
	add(&w.data, "int<lower=1> J_#;  // groups of %s", comment(g.name))
	add(&w.data, "int<lower=1> M_#;  // effects that vary between them: %s", comment(strings.Join(g.effects, ", ")))
	add(&w.data, "array[N] int<lower=1, upper=J_#> group_#;\nmatrix[N, M_#] Z_#;")
	add(&w.data, "vector[N] guide_#;  // a rough guess at the linear predictor\nvector<lower=0>[N] guide_weight_#;  // and its precision")
	var names []string
	columns := w.asSampled(w.Fitted).groups[t].effects
	for e, p := range g.sd {
		unit := math.Exp2(math.Round(math.Log2(w.mean.unit / spread(columns[e]) / 2)))
		name := numbered("sd_#_", t) + strconv.Itoa(e+1)
		names = append(names, literal(unit)+" * "+name)
		w.parameters.add("real%s %s;  // in units of %s", bounds(p.Prior, unit), name, literal(unit))
		w.writePrior(fmt.Sprintf("sd_%d[%d]", t+1, e+1), p.Prior, w.statement(p).Name)
	}
	add(&w.transformed, "vector[M_#] sd_# = [%s]';", strings.Join(names, ", "))
	factor := numbered("diag_matrix(sd_#)", t)
	if g.correlations != nil {
		factor = numbered("diag_pre_multiply(sd_#, L_#)", t)
		add(&w.parameters, "cholesky_factor_corr[M_#] L_#;")
		add(&w.transformed, "matrix[M_#, M_#] Omega_# = multiply_lower_tri_self_transpose(L_#);  // correlations")
		add(&w.model, "L_# ~ lkj_corr_cholesky(%s);", literal(g.correlations[0].Prior.Arguments[0]))
		add(&w.model, "r_# ~ multi_normal_cholesky(rep_vector(0, M_#), %s);", factor)
	} else {
		add(&w.model, "for (m in 1:M_#) {\nr_#[ : , m] ~ normal(0, sd_#[m]);\n}")
	}
	add(&w.parameters, "array[J_#] vector[M_#] z_#;")
	add(&w.transformed, "array[J_#] vector[M_#] r_#;  // effects of %s", comment(g.name))
	if g.atBaseline {
		add(&w.data, "// Z_# is at a baseline, %s.", comment(g.describeBaseline()))
		add(&w.data, "matrix[M_#, M_#] to_origin_#;  // takes its effects to those on the formula's columns")
	}
	return factor
}
