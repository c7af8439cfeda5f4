package regress

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/model/formula"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/value"
)

// residualCorrelation makes the responses of a row multivariate normal or Student-t. Each alone keeps its family's distribution.
type residualCorrelation struct {
	responses    []*Response
	correlations []*Parameter
	// joint is the name of the distribution, and leading the arguments before its mean.
	joint, leading string
}

// decideRescor follows brms: unless told, it correlates the responses where it can, but not with mi().
func (m *Model) decideRescor() error {
	asked := m.Design.Rescor
	if len(m.Responses) == 1 || asked != nil && !*asked {
		return nil
	}
	var obstacle error
	for _, r := range m.Responses {
		d, o := r.design, m.Fitted.Observed[r.index]
		_, nuFixed := d.Fixed[nu.name]
		switch {
		case !r.Family.correlates || r.Family != m.Family:
			obstacle = errors.New("set_rescor(TRUE) needs every response to be gaussian, or every one student; responses can also share group effects, as in (1 | p | id)")
		case d.Imputed && asked == nil:
			obstacle = errors.ErrUnsupported
		case o.censored() || o.truncation.Any():
			obstacle = errors.New("responses with cens() or trunc() cannot have correlated residuals; add set_rescor(FALSE)")
		case nuFixed || slices.ContainsFunc(d.Parts, func(p *formula.Part) bool { return p.Name == nu.name }):
			obstacle = errors.New("correlated student responses share one estimated nu; leave out its formula or value, or add set_rescor(FALSE)")
		}
	}
	if obstacle != nil && asked != nil {
		return obstacle
	}
	if obstacle == nil {
		m.rescor = &residualCorrelation{responses: m.Responses}
	}
	if asked == nil {
		m.note("The residuals of the responses are taken to be %s; set_rescor() chooses.", map[bool]string{true: "correlated", false: "independent"}[obstacle == nil])
	}
	return nil
}

const observedFunction = `// The density of the responses that are observed, with the others integrated out.
real observed_%[1]s_lpdf(vector y, %[2]svector mu, matrix factor, array[] int seen) {
array[sum(seen)] int at;
for (k in 1:size(seen)) {
if (seen[k]) {
at[sum(seen[1:k])] = k;
}
}
return size(at) == 0 ? 0 : %[1]s_lpdf(y[at] | %[3]smu[at], tcrossprod(factor[at]));
}`

func (m *Model) addRescor() error {
	c := m.rescor
	if c == nil {
		return nil
	}
	var names []string
	for _, r := range c.responses {
		names = append(names, r.label)
	}
	c.correlations = m.declareCorrelations("rescor", names)
	for _, p := range c.correlations {
		p.set = p.Base
	}
	nameCorrelations(c.correlations, "Rescor")
	c.joint = "multi_" + m.Family.distribution.name
	declared := ""
	if m.Family.parameter(nu.name) != nil {
		c.leading, declared = "nu, ", "real nu, "
	}
	m.library = append(m.library, fmt.Sprintf(observedFunction, c.joint, declared, c.leading))
	m.variables["L_rescor"] = &variable{kind: "matrix", ofDraw: func(p *Posterior, s int) value.Value {
		size := len(names)
		factor, err := choleskyFactor(slices.Repeat([]float64{1}, size), p.values(c.correlations, s), 0)
		if err != nil { // the kernel then refuses it, as it does any value outside a domain
			factor = mat.NewTriDense(size, mat.Lower, nil)
		}
		return value.New(graph.Consts(mat.DenseCopyOf(factor).RawMatrix().Data), size, size)
	}}
	m.components = append(m.components, c)
	return nil
}

// stack is the code for a vector with an element for each response.
func (c *residualCorrelation) stack(element func(*Response) string) string {
	var elements []string
	for _, r := range c.responses {
		elements = append(elements, element(r))
	}
	return "[" + strings.Join(elements, ", ") + "]'"
}

// arguments is the code for the joint distribution's, in row n.
func (c *residualCorrelation) arguments() string {
	means := c.stack(func(r *Response) string { return r.scope.expand("{mu}") })
	scales := c.stack(func(r *Response) string { return r.scope.expand("{sigma}") })
	return fmt.Sprintf("%s%s,\n    diag_pre_multiply(%s, L_rescor)", c.leading, means, scales)
}

// logDensity is the code for the log density of row n, given that of each response's value.
func (c *residualCorrelation) logDensity(valueOf func(*Response) string) string {
	return fmt.Sprintf("%s_cholesky_lpdf(%s | %s)", c.joint, c.stack(valueOf), c.arguments())
}

// logLik is the code for the log density of what row n shows, given whether each response is observed.
func (c *residualCorrelation) logLik(seen []string) string {
	observed := func(r *Response) string { return r.scope.expand("{y}") }
	if !slices.ContainsFunc(seen, func(code string) bool { return code != "1" }) {
		return c.logDensity(observed)
	}
	return fmt.Sprintf("observed_%s_lpdf(%s | %s, {%s})", c.joint, c.stack(observed), c.arguments(), strings.Join(seen, ", "))
}

// noise is the code for a draw of a row's residuals, each in units of its sigma.
func (c *residualCorrelation) noise() string {
	return fmt.Sprintf("%s_cholesky_rng(%srep_vector(0, %d), L_rescor)", c.joint, c.leading, len(c.responses))
}

func (c *residualCorrelation) write(w *writer) {
	w.parameters.add("cholesky_factor_corr[%d] L_rescor;", len(c.responses))
	w.transformed.add("matrix[%d, %[1]d] Rescor = multiply_lower_tri_self_transpose(L_rescor);  // correlations of the residuals", len(c.responses))
	w.model.add("L_rescor ~ lkj_corr_cholesky(%s);", literal(c.correlations[0].Prior.Arguments[0]))
}

func (*residualCorrelation) data(data.Set, *Rows) {}

func (c *residualCorrelation) draw(d *priorDraw) {
	d.set(c.correlations, d.drawCorrelations(c.correlations, len(c.responses)))
}

func (c *residualCorrelation) logPrior(values []float64) (float64, error) {
	return logLKJ(c.correlations, len(c.responses), values)
}
