package dist

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/internal/engine/graph"
)

func known(xs ...float64) []graph.Real { return graph.Consts(xs) }

// products returns every product of two of xs.
func products(b *graph.Builder, xs []graph.Real) []graph.Real {
	var out []graph.Real
	for _, x := range xs {
		for _, y := range xs {
			out = append(out, b.Mul(x, y))
		}
	}
	return out
}

func indicators(b *graph.Builder, y graph.Real) []graph.Real {
	return []graph.Real{b.Equal(y, graph.Int(1)), b.Equal(y, graph.Int(2)), b.Equal(y, graph.Int(3))}
}

func TestMultivariateDrawsHaveTheirMoments(t *testing.T) {
	const n = 8000
	scale := Factor{known(2, 0, 1, 3), 2} // of the matrix 4 2; 2 10
	origin := [][]graph.Real{known(0, 0)}
	for name, c := range map[string]struct {
		statistics func(b *graph.Builder) []graph.Real
		means      []float64
	}{
		"categorical": {func(b *graph.Builder) []graph.Real {
			return indicators(b, RandCategorical(b, "", Simplex, known(0.3, 0, 0.7)))
		}, []float64{0.3, 0, 0.7}},
		"categorical_logit": {func(b *graph.Builder) []graph.Real {
			return indicators(b, RandCategorical(b, "", Logits, known(900, 900+math.Ln2, 900)))
		}, []float64{0.25, 0.5, 0.25}},
		"ordered_logistic": {func(b *graph.Builder) []graph.Real {
			return indicators(b, OrderedLogistic.Rand(b, "", graph.One, known(1, 1+math.Log(3))))
		}, []float64{0.5, 0.25, 0.25}},
		"ordered_probit": {func(b *graph.Builder) []graph.Real {
			return indicators(b, OrderedProbit.Rand(b, "", graph.One, known(1, 2.959964)))
		}, []float64{0.5, 0.475, 0.025}},
		"multinomial": {func(b *graph.Builder) []graph.Real {
			return RandMultinomial(b, "", Simplex, known(0, 0.2, 0.5, 0.3), graph.Int(10))
		}, []float64{0, 2, 5, 3}},
		"dirichlet": {func(b *graph.Builder) []graph.Real {
			return products(b, RandDirichlet(b, "", known(0.5, 1.5)))
		}, []float64{0.125, 0.125, 0.125, 0.625}},
		"multi_normal": {func(b *graph.Builder) []graph.Real {
			return products(b, RandMultiStudent(b, "", graph.Const(math.Inf(1)), [][]graph.Real{known(1, 2)}, scale))
		}, []float64{5, 4, 4, 14}},
		"multi_student_t": {func(b *graph.Builder) []graph.Real {
			return products(b, RandMultiStudent(b, "", graph.Int(10), origin, scale))
		}, []float64{5, 2.5, 2.5, 12.5}},
		"lkj": {func(b *graph.Builder) []graph.Real {
			r := RandLKJ(b, "", 3, graph.Int(2)).Square(b)
			return zip(b.Mul, r, r)
		}, []float64{1, 1. / 6, 1. / 6, 1. / 6, 1, 1. / 6, 1. / 6, 1. / 6, 1}},
		"wishart": {func(b *graph.Builder) []graph.Real {
			return Wishart{}.Rand(b, "", graph.Int(3), scale).Square(b)
		}, []float64{12, 6, 6, 30}},
		"inv_wishart": {func(b *graph.Builder) []graph.Real {
			return Wishart{Inverse: true}.Rand(b, "", graph.Int(11), scale).Square(b)
		}, []float64{0.5, 0.25, 0.25, 1.25}},
	} {
		t.Run(name, func(t *testing.T) {
			rows := run(t, graph.AllPasses, nil, len(c.means), n, func(b *graph.Builder, _ []graph.Real) []graph.Real { return c.statistics(b) })
			column := make([]float64, n)
			for k, want := range c.means {
				for i, row := range rows {
					column[i] = row[k]
				}
				mean, sd := stat.MeanStdDev(column, nil)
				if !(math.Abs(mean-want) <= 4*sd/math.Sqrt(n)+1e-12) {
					t.Errorf("statistic %d has mean %g, want %g", k, mean, want)
				}
			}
		})
	}
}
