package examples

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// values are the variables of a Stan data file.
type values map[string]any

// dataset is what an example fits: Stan data or a CSV table, and for simulated
// data the values that made it.
type dataset struct {
	data  values
	table string
	truth values
}

// newRandom gives every simulation the same stream, so that an example's prose
// describes the data that the reader gets.
func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// round keeps simulated data short enough to read in a text field.
func round(x float64) float64 { return math.Round(x*1000) / 1000 }

func heavyTailedData() dataset {
	const n, nu, sigma = 600, 4.0, 2.0
	beta := []float64{1.5, -0.8, 0.4, 0, 2.2, -1.3}
	r := newRandom()
	noise := distuv.StudentsT{Nu: nu, Sigma: sigma, Src: r}
	x, y := make([][]float64, n), make([]float64, n)
	for i := range x {
		for range beta {
			x[i] = append(x[i], round(r.NormFloat64()))
		}
		y[i] = round(floats.Dot(x[i], beta) + noise.Rand())
	}
	return dataset{
		data:  values{"N": n, "K": len(beta), "X": x, "y": y},
		truth: values{"beta": beta, "sigma": sigma, "nu": nu},
	}
}

func censoredData() dataset {
	const n, intercept, slope, sigma = 300, -6.0, 1.5, 4.0
	r := newRandom()
	var table strings.Builder
	table.WriteString("spending,income\n")
	for range n {
		income := round(1 + 8*r.Float64())
		wish := intercept + slope*income + sigma*r.NormFloat64()
		fmt.Fprintf(&table, "%g,%g\n", round(max(wish, 0)), income)
	}
	return dataset{table: table.String(), truth: values{"(Intercept)": intercept, "income": slope, "sigma": sigma}}
}

func growthData() dataset {
	const plants, weeks = 24, 8
	const start, growth, startSD, growthSD, sigma = 12.0, 3.0, 2.5, 0.8, 1.5
	r := newRandom()
	var table strings.Builder
	table.WriteString("height,week,plant\n")
	for plant := range plants {
		a, b := start+startSD*r.NormFloat64(), growth+growthSD*r.NormFloat64()
		for week := range weeks {
			fmt.Fprintf(&table, "%g,%d,p%02d\n", round(a+b*float64(week)+sigma*r.NormFloat64()), week, plant+1)
		}
	}
	return dataset{table: table.String(), truth: values{
		"(Intercept)": start, "week": growth, "sigma": sigma,
		"sd_plant[(Intercept)]": startSD, "sd_plant[week]": growthSD,
	}}
}

func autoregressiveData() dataset {
	const length, burnIn, alpha, sigma = 300, 100, 1.0, 0.8
	phi := []float64{1.1, -0.45}
	r := newRandom()
	series := make([]float64, burnIn+length)
	for t := len(phi); t < len(series); t++ {
		series[t] = round(alpha + phi[0]*series[t-1] + phi[1]*series[t-2] + sigma*r.NormFloat64())
	}
	return dataset{
		data:  values{"P": len(phi), "T": length, "series": series[burnIn:]},
		truth: values{"alpha": alpha, "phi": phi, "sigma": sigma},
	}
}

// correlatedPair draws two standard normals with correlation rho.
func correlatedPair(r *rand.Rand, rho float64) (float64, float64) {
	first := r.NormFloat64()
	return first, rho*first + math.Sqrt(1-rho*rho)*r.NormFloat64()
}

func confoundedData() dataset {
	const n, effect, strength, rho = 500, 0.5, 0.8, 0.7
	r := newRandom()
	z, x, y := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		xError, yError := correlatedPair(r, rho)
		z[i] = round(r.NormFloat64())
		x[i] = round(strength*z[i] + xError)
		y[i] = round(effect*x[i] + yError)
	}
	return dataset{
		data: values{"N": n, "z": z, "x": x, "y": y},
		truth: values{
			"effect": effect, "strength": strength, "rho": rho,
			"x_intercept": 0, "y_intercept": 0, "x_sd": 1, "y_sd": 1,
		},
	}
}

func twoSeriesData() dataset {
	const length, rho = 250, 0.4
	alpha, sigma := []float64{0.5, -0.2}, []float64{1, 0.6}
	a := [][]float64{{0.6, 0}, {0.3, 0.5}}
	r := newRandom()
	y := [][]float64{{1.25, 0.35}} // the long-run mean
	for len(y) < length {
		last := y[len(y)-1]
		first, second := correlatedPair(r, rho)
		y = append(y, []float64{
			round(alpha[0] + floats.Dot(a[0], last) + sigma[0]*first),
			round(alpha[1] + floats.Dot(a[1], last) + sigma[1]*second),
		})
	}
	return dataset{
		data:  values{"K": len(alpha), "T": length, "y": y},
		truth: values{"alpha": alpha, "A": a, "sigma": sigma},
	}
}

func volatileData() dataset {
	const length, mu, omega, alpha, beta = 600, 0.05, 0.15, 0.25, 0.6
	r := newRandom()
	y := make([]float64, length)
	variance := 1.0
	for t := range y {
		y[t] = round(mu + math.Sqrt(variance)*r.NormFloat64())
		variance = omega + alpha*(y[t]-mu)*(y[t]-mu) + beta*variance
	}
	return dataset{
		data:  values{"T": length, "y": y, "first": 1},
		truth: values{"mu": mu, "omega": omega, "alpha": alpha, "beta": beta},
	}
}

// trialData gives no true values, since the two models measure the effects on different scales.
func trialData() dataset {
	const patients, shape, treated = 300, 1.4, 0.5
	r := newRandom()
	var table strings.Builder
	table.WriteString("months,died,arm,age\n")
	for i := range patients {
		arm, age := i%2, 45+r.IntN(35)
		life := math.Exp(3+treated*float64(arm)-0.03*float64(age-60)) * math.Pow(r.ExpFloat64(), 1/shape)
		followed, died := 24+36*r.Float64(), 0
		if life < followed {
			died = 1
		}
		fmt.Fprintf(&table, "%g,%d,%s,%d\n", max(round(min(life, followed)), 0.001), died, []string{"control", "treated"}[arm], age)
	}
	return dataset{table: table.String()}
}

func studiesData() dataset {
	const studies, mean, spread = 20, 0.3, 0.2
	r := newRandom()
	var table strings.Builder
	table.WriteString("study,effect,error\n")
	for i := range studies {
		se := round(0.05 + 0.35*r.Float64())
		fmt.Fprintf(&table, "%c,%g,%g\n", 'A'+i, round(mean+spread*r.NormFloat64()+se*r.NormFloat64()), se)
	}
	return dataset{table: table.String(), truth: values{"(Intercept)": mean, "sd_study[(Intercept)]": spread}}
}

func dailyData() dataset {
	const readings, sigma = 150, 1.2
	r := newRandom()
	var table strings.Builder
	table.WriteString("temperature,hour\n")
	for range readings {
		hour := round(24 * r.Float64())
		angle := 2 * math.Pi * (hour - 15) / 24
		fmt.Fprintf(&table, "%g,%g\n", round(14+5*math.Cos(angle)+1.2*math.Cos(2*angle)+sigma*r.NormFloat64()), hour)
	}
	return dataset{table: table.String(), truth: values{"sigma": sigma}}
}
