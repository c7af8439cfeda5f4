//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"github.com/mixwell/mixwell/internal/engine/special"
)

// simulation is a table with the columns y, x1, x2, … and, if it has groups, g.
type simulation struct {
	name, formula, family    string
	rows, predictors, groups int
}

var simulations = []simulation{
	{"gaussian", "y ~ .", "gaussian", 500, 10, 0},
	{"logistic", "y ~ .", "bernoulli", 3000, 5, 0},
	{"Poisson", "y ~ .", "poisson", 500, 5, 0},
	{"negative binomial", "y ~ .", "negbinomial", 500, 5, 0},
	{"gaussian, varying slopes", "y ~ x1 + x2 + (x1 | g)", "gaussian", 200, 2, 20},
	{"logistic, varying intercepts", "y ~ x1 + x2 + (1 | g)", "bernoulli", 1000, 2, 50},
}

var large = simulation{"large", "y ~ .", "gaussian", 1_000_000, 20, 0}

// write saves the table with 15 digits, as R's write.csv does, and returns its path.
func (s simulation) write(folder string) (string, error) {
	file, err := os.Create(filepath.Join(folder, "table.csv"))
	if err != nil {
		return "", err
	}
	out, rng := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for j := range s.predictors {
		fmt.Fprintf(out, "x%d,", j+1)
	}
	effects := make([][2]float64, s.groups)
	for g := range effects {
		effects[g] = [2]float64{0.8 * rng.NormFloat64(), 0.3 * rng.NormFloat64()}
	}
	if s.groups > 0 {
		fmt.Fprint(out, "g,")
	}
	fmt.Fprintln(out, "y")
	var line []byte
	x := make([]float64, s.predictors)
	for row := range s.rows {
		shared, eta := rng.NormFloat64(), 0.5
		line = line[:0]
		for j := range x {
			x[j] = 0.6*shared + 0.8*rng.NormFloat64() // a correlation of 0.36 between any two
			eta += 0.4 * math.Cos(float64(2*j)) * x[j]
			line = append(strconv.AppendFloat(line, x[j], 'g', 15, 64), ',')
		}
		if s.groups > 0 {
			g := row % s.groups
			eta += effects[g][0] + effects[g][1]*x[0]
			line = fmt.Appendf(line, "g%d,", g)
		}
		fmt.Fprintf(out, "%s%.15g\n", line, s.respond(rng, eta))
	}
	return file.Name(), errors.Join(out.Flush(), file.Close())
}

func (s simulation) respond(rng *rand.Rand, eta float64) float64 {
	switch s.family {
	case "bernoulli":
		return special.RandBinomial(rng, 1, special.InvLogit(eta))
	case "poisson":
		return special.RandPoisson(rng, math.Exp(eta))
	case "negbinomial":
		return special.RandPoisson(rng, math.Exp(eta)*special.RandGamma(rng, 2)/2)
	}
	return eta + rng.NormFloat64()
}
