package regress

import "github.com/mixwell/mixwell/internal/stan/data"

// summarizes reports whether the rows are many and matter only through the QR factor of [1 X y].
func (m *Model) summarizes() bool {
	const manyCells = 1_000_000
	r, o, mean := m.Fitted, m.Fitted.Observed[0], m.means[0]
	k := len(mean.linear.coefficients)
	isPlain := m.Family == gaussian && m.Link == identity && len(m.components) == 2 && len(m.Responses) == 1 && m.part(sigma.name) != nil && m.part(sigma.name).constant != nil &&
		r.weights == nil && o.se == nil && !o.censored() && !o.truncation.Any()
	return isPlain && r.Len()*(k+10) > manyCells && r.Len() > 2*k
}

func (m *Model) summarize(set data.Set, r *Rows) {
	factor := m.means[0].working(r, nil).factor()
	set["R"], set["y_mean"] = matrixValue(len(factor), factor), data.Real(m.means[0].linear.level)
}

func (w *writer) writeSummarizedLikelihood() {
	l, weights, width := w.means[0].linear, "[-1]'", 1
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
