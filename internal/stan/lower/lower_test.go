package lower_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/graph"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

func tryBind(t testing.TB, program, json string, options lower.Options) (*lower.Model, error) {
	t.Helper()
	p, err := lower.Compile(&source.File{Name: "m.stan", Text: program}, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, program)
	}
	set := data.Set{}
	if json != "" {
		if set, err = data.Read("d.json", []byte(json)); err != nil {
			t.Fatal(err)
		}
	}
	return p.Bind(t.Context(), set, options)
}

func bind(t testing.TB, program, json string, without graph.Passes) *lower.Model {
	t.Helper()
	m, err := tryBind(t, program, json, lower.Options{Without: without})
	if err != nil {
		t.Fatalf("%v\n%s", err, program)
	}
	return m
}

func randomPoint(r *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 2*r.Float64() - 1
	}
	return x
}

// evaluate returns the gradient followed by the log density.
func evaluate(t testing.TB, d *lower.Density, x []float64) []float64 {
	t.Helper()
	gradient := make([]float64, len(x))
	lp, err := d.Gradient(x, gradient)
	if err != nil {
		t.Fatal(err)
	}
	return append(gradient, lp)
}

// agree compares on the scale of the largest entry, since small ones may be differences of large terms.
func agree(got, want []float64, tolerance float64) bool {
	scale := 1.0
	for _, w := range want {
		scale = math.Max(scale, math.Abs(w))
	}
	for i := range want {
		if !scalar.EqualWithinAbs(got[i], want[i], tolerance*scale) {
			return false
		}
	}
	return len(got) == len(want)
}

func finiteDifferences(t testing.TB, d *lower.Density, x []float64) []float64 {
	t.Helper()
	const h = 1e-6
	out := evaluate(t, d, x)
	for i, at := range x {
		x[i] = at + h
		up := evaluate(t, d, x)[len(x)]
		x[i] = at - h
		out[i] = (up - evaluate(t, d, x)[len(x)]) / (2 * h)
		x[i] = at
	}
	return out
}

// draw returns one row of draws by column name.
func draw(t testing.TB, m *lower.Model, x []float64) map[string]float64 {
	t.Helper()
	names := m.Columns()
	row, named := make([]float64, len(names)), map[string]float64{}
	if err := m.NewWriter(t.Context(), rand.New(rand.NewPCG(1, 2))).Write(x, row); err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		named[name] = row[i]
	}
	return named
}
