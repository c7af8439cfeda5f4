//go:build linux

// Command growth shows how preparation, a gradient and memory grow with the data.
//
//	go run ./bench/growth
//
// Each model and size is measured in new processes, since one that has fitted a
// smaller model would find its memory already mapped.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/mixwell/mixwell/bench/internal/cputime"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/stan/lower"
)

const simulation = `transformed data {
  int N = %d; int K = %d;
  array[N] int g = discrete_range_rng(rep_array(1, N), 50);
  matrix[N, K] X; vector[N] x; vector[N] y; array[N] int z;
  for (n in 1:N) {
    for (k in 1:K) X[n, k] = k %% 2 ? normal_rng(0, 1) : bernoulli_rng(0.5);
    x[n] = normal_rng(0, 1); y[n] = normal_rng(x[n], 1); z[n] = bernoulli_logit_rng(x[n]);
  }
}
parameters { vector[50] a; vector[K] b; real c; real<lower=0> s; }
model { %s }`

var models = []struct {
	name    string
	columns int
	model   string
}{
	{"Multilevel logistic, loop", 0, "a ~ normal(0, s); for (n in 1:N) z[n] ~ bernoulli_logit(a[g[n]] + c * x[n]);"},
	{"Logistic, 20 columns", 20, "z ~ bernoulli_logit(c + X * b);"},
	{"Student-t, loop over 6 columns", 6, "for (n in 1:N) { real mu = c; for (k in 1:K) mu += X[n, k] * b[k]; y[n] ~ student_t(4, mu, s); }"},
	{"Censored normal, loop", 0, "for (n in 1:N) if (z[n]) y[n] ~ normal(c * x[n], s); else target += normal_lccdf(y[n] | c * x[n], s);"},
	{"Mixture of 3, loop", 0, "for (n in 1:N) { vector[3] lp; for (k in 1:3) lp[k] = normal_lpdf(y[n] | a[k], s); target += log_sum_exp(lp); }"},
	{"GARCH", 0, "vector[N] v; v[1] = 1; for (n in 2:N) v[n] = s + a[1]^2 * (y[n - 1] - c)^2 + inv_logit(a[2]) * v[n - 1]; y ~ normal(c, sqrt(v));"},
}

// figures are the milliseconds of preparation, the microseconds of a gradient,
// the peak megabytes, and the microseconds of wall time of a gradient on all cores.
type figures [4]float64

func main() {
	most := flag.Int("rows", 1e6, "the largest size")
	one := flag.Int("model", -1, "measure only this model, at the largest size and in this process")
	flag.Parse()
	var err error
	if *one < 0 {
		err = tabulate(context.Background(), *most)
	} else {
		err = measure(context.Background(), *one, *most)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func tabulate(ctx context.Context, most int) error {
	fmt.Print("| Model | Rows | Preparation, ms | Gradient, µs | Memory, MB | Gradient on all cores, µs |\n|---|--:|--:|--:|--:|--:|\n")
	for i, m := range models {
		var before figures
		for rows, name := 1000, m.name; rows <= most; rows, name = 10*rows, "" {
			now, err := leastOfThree(ctx, i, rows)
			if err != nil {
				return fmt.Errorf("%s with %d rows: %w", m.name, rows, err)
			}
			fmt.Printf("| %s | %d |", name, rows)
			for k, x := range now {
				fmt.Printf(" %.*f", max(0, 1-int(math.Log10(x))), x)
				if k < 3 && before[k] > 0 {
					fmt.Printf(" (%.1f×)", x/before[k])
				}
				fmt.Print(" |")
			}
			fmt.Println()
			before = now
		}
	}
	return nil
}

func leastOfThree(ctx context.Context, model, rows int) (least figures, err error) {
	self, err := os.Executable()
	if err != nil {
		return least, err
	}
	for run := range 3 {
		cmd := exec.CommandContext(ctx, self, "-model", strconv.Itoa(model), "-rows", strconv.Itoa(rows))
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		if err != nil {
			return least, err
		}
		var f figures
		if _, err := fmt.Sscan(string(out), &f[0], &f[1], &f[2], &f[3]); err != nil {
			return least, err
		}
		for k, x := range f {
			if run == 0 || x < least[k] {
				least[k] = x
			}
		}
	}
	return least, nil
}

func measure(ctx context.Context, model, rows int) error {
	text := fmt.Sprintf(simulation, rows, models[model].columns, models[model].model)
	program, err := lower.Compile(&source.File{Name: "growth.stan", Text: text}, nil)
	if err != nil {
		return err
	}
	m, err := program.Bind(ctx, nil, lower.Options{})
	if err != nil {
		return err
	}
	start := cputime.Own()
	alone := m.NewDensity(ctx, true)
	preparation := cputime.Own() - start
	runtime.GC()
	gradient, err := timeGradient(alone, cputime.Own)
	if err != nil {
		return err
	}
	peak, begun := cputime.Usage().Maxrss, time.Now()
	var helped float64
	err = turns.Run(turns.WithPool(ctx, 0), func(ctx context.Context) (err error) {
		helped, err = timeGradient(m.NewDensity(ctx, true), func() time.Duration { return time.Since(begun) })
		return err
	})
	fmt.Println(1e3*preparation.Seconds(), 1e6*gradient, peak/1024, 1e6*helped)
	return err
}

func timeGradient(d *lower.Density, clock func() time.Duration) (seconds float64, err error) {
	x, gradient := make([]float64, d.Dim()), make([]float64, d.Dim())
	for i := range x {
		x[i] = math.Sin(float64(i+1)) / 3
	}
	_, err = d.Gradient(x, gradient) // maps the memory
	start, runs := clock(), 0
	for batch := 1; err == nil && clock()-start < 200*time.Millisecond; batch *= 2 {
		for range batch {
			_, err = d.Gradient(x, gradient)
		}
		runs += batch
	}
	return (clock() - start).Seconds() / float64(runs), err
}
