package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// autoregression is the term ar(p): the errors are a stationary process. Given the rows before it,
// a row's mean gains what their errors carry, and its sigma grows if there are fewer than p of them.
type autoregression struct {
	response *Response
	lags     []*Parameter
	// step is the usual time between neighbouring rows of a series.
	step float64
	// error is the code for the error of row n.
	error string
}

func (m *Model) addAutoregression() error {
	if m.Design.Lags == 0 {
		return nil
	}
	r, o := m.Response, m.Fitted.Observed[0]
	switch {
	case !r.Family.correlates && !r.onLogScale || r.Link != identity || r.Family.atoms:
		return errors.New("ar() needs the gaussian, student or lognormal family with the identity link")
	case o.censored() || o.truncation.Any() || r.indicated():
		return errors.New("ar() cannot be combined with cens() or trunc(), since the errors of such rows are not observed")
	case o.se != nil || r.design.Imputed || r.means[0].curve != "":
		return errors.New("ar() cannot be combined with se(), mi() or a curve")
	}
	ar := &autoregression{response: r, error: r.scope.expand("{y} - {mu}")}
	if r.onLogScale {
		ar.error = r.scope.expand("log({y}) - {mu}")
	}
	if err := ar.measureStep(m); err != nil {
		return err
	}
	for lag := range m.Design.Lags {
		p := m.declareWithin(-1, 1, Autoregression, "ar", element("", lag), element("ar", lag), newPrior("uniform", -1, 1))
		if m.Design.Lags > 1 {
			p.remark = "for the partial autocorrelation at this lag"
		}
		ar.lags = append(ar.lags, p)
	}
	r.scope["mu"], r.scope["sigma"] = plain(r.scope.expand("({mu} + carried[n])")), plain(r.scope.expand("({sigma} * inflation[n])"))
	m.variables["carried"] = &variable{kind: "real", ofBoth: ar.carry}
	m.variables["inflation"] = &variable{kind: "real", ofBoth: func(p *Predictor, row int, out []float64) error {
		copy(out, ar.byOrder(p.Posterior, len(p.before[row]))[0])
		return nil
	}}
	m.ar, m.components, m.library = ar, append(m.components, ar), append(m.library, autoregressionFunction)
	return nil
}

// derive returns, for each number of known lags from 0 up, the inflation of sigma and then the weight of each lag.
func (ar *autoregression) derive(p *Posterior) [][]float64 {
	size := len(ar.lags) + 1
	derived := make([][]float64, size*(size+1)/2)
	for s := range p.Size {
		byOrder, inflation := stepDown(p.values(ar.lags, s))
		place := 0
		for order, weights := range byOrder {
			for _, x := range append([]float64{inflation[order]}, weights...) {
				derived[place] = append(derived[place], x)
				place++
			}
		}
	}
	return derived
}

func (ar *autoregression) byOrder(p *Posterior, order int) [][]float64 {
	return p.derived[ar][order*(order+1)/2:][:order+1]
}

// carry sets out to the part of a row's error that the errors before it predict.
func (ar *autoregression) carry(p *Predictor, row int, out []float64) error {
	clear(out)
	weights, observed := ar.byOrder(p.Posterior, len(p.before[row]))[1:], make([]float64, p.Size)
	for lag, earlier := range p.before[row] {
		errors := p.unknownErrors[earlier.row]
		if y := earlier.rows.Response(); y != nil {
			errors = observed
			if err := p.linearPredictor(ar.response.means[0], earlier.rows, earlier.row, errors); err != nil {
				return err
			}
			vec.Affine(errors, errors, -1, ar.onErrorScale(y[earlier.row]))
		}
		if errors != nil {
			vec.MulAdd(out, weights[lag], errors, out)
		}
	}
	return nil
}

func (ar *autoregression) onErrorScale(y float64) float64 {
	if ar.response.onLogScale {
		return math.Log(y)
	}
	return y
}

// remember keeps the errors of a row without a response for as long as later rows need them:
// those of the values drawn for it or, if that is nil, the expected ones.
func (ar *autoregression) remember(p *Predictor, row int, drawn []float64) (err error) {
	if ar == nil || p.rows.Response() != nil {
		return nil
	}
	errors := make([]float64, p.Size)
	if drawn == nil {
		err = ar.carry(p, row, errors)
	} else {
		err = p.linearPredictor(ar.response.means[0], p.rows, row, errors)
		for s, y := range drawn {
			errors[s] = ar.onErrorScale(y) - errors[s]
		}
	}
	p.unknownErrors[row] = errors
	if earlier := p.before[row]; len(earlier) == len(ar.lags) && earlier[len(earlier)-1].rows == p.rows {
		delete(p.unknownErrors, earlier[len(earlier)-1].row)
	}
	return err
}

const autoregressionCode = `vector[N] error = %s;
matrix[P, P] phi = coefficients_by_order(partial);
vector[N] carried = rep_vector(0, N);
vector[N] inflation = rep_vector(1, N);
for (n in 1:N) {
for (k in 1:lags[n]) {
carried[n] += phi[lags[n], k] * error[before[n, k]];
}
// With fewer than P rows before it, a row is harder to predict.
for (k in (lags[n] + 1):P) {
inflation[n] /= sqrt(1 - square(partial[k]));
}
}`

func (ar *autoregression) write(w *writer) {
	w.data.add("int<lower=1> P;  // order of the autoregression")
	w.data.add("array[N] int<lower=0, upper=P> lags;  // how many rows come just before this one")
	w.data.add("array[N, P] int<lower=0, upper=N> before;  // those rows, the nearest first")
	w.parameters.add("// Partial autocorrelations between -1 and 1 make the errors stationary.")
	var names []string
	for i, p := range ar.lags {
		names = append(names, fmt.Sprint("partial_", i+1))
		w.parameters.add("real%s %s;", bounds(p.Prior, 1), names[i])
		w.writePrior(names[i], p.Prior, "")
	}
	w.transformed.add("vector[P] partial = [%s]';", strings.Join(names, ", "))
	w.transformed.add("row_vector[P] ar = coefficients_by_order(partial)[P];")
	w.afterParts.add(autoregressionCode, withoutIndex(ar.error))
}

func (ar *autoregression) data(set data.Set, r *Rows) {
	order := len(ar.lags)
	lags, before := make([]float64, r.Len()), make([]float64, r.Len()*order)
	for i, places := range ar.predecessors(r, nil) {
		lags[i] = float64(len(places))
		for k, p := range places {
			before[i*order+k] = float64(p.row + 1)
		}
	}
	set["P"], set["lags"] = data.Int(order), vectorValue(lags, true)
	set["before"] = data.Value{Dims: []int{r.Len(), order}, Reals: before, Integer: true}
}

func (ar *autoregression) draw(d *priorDraw) { d.set(ar.lags, stepUp(d.get(ar.lags))) }

func (ar *autoregression) logPrior(values []float64) (float64, error) {
	byOrder, _ := stepDown(valuesOf(ar.lags, values))
	for k, lag := range ar.lags {
		values[lag.index] = byOrder[k+1][k]
	}
	return 0, nil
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

// stepUp turns partial autocorrelations into the coefficients of an autoregression (Durbin–Levinson).
func stepUp(partial []float64) []float64 {
	var coefficients []float64
	for k, r := range partial {
		next := append(slices.Clone(coefficients), r)
		for j := range k {
			next[j] -= r * coefficients[k-1-j]
		}
		coefficients = next
	}
	return coefficients
}

// stepDown is the reverse. For each number of known lags, from 0 up, it returns the
// coefficients of the best prediction and its error relative to the innovations'.
func stepDown(coefficients []float64) (byOrder [][]float64, inflation []float64) {
	p := len(coefficients)
	byOrder, inflation = make([][]float64, p+1), make([]float64, p+1)
	byOrder[p], inflation[p] = coefficients, 1
	for k := p; k > 0; k-- {
		r := byOrder[k][k-1]
		inflation[k-1] = inflation[k] / math.Sqrt(1-r*r)
		for j := range k - 1 {
			byOrder[k-1] = append(byOrder[k-1], (byOrder[k][j]+r*byOrder[k][k-2-j])/(1-r*r))
		}
	}
	return byOrder, inflation
}
