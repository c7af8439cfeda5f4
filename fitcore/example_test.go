package fitcore_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/mixwell/mixwell/fitcore"
)

// A Stan program is fitted in memory. Three heads in twelve tosses give the
// posterior beta(4, 10), whose mean is 0.286.
func ExampleSample() {
	ctx := context.Background()
	settings := fitcore.DefaultSettings()
	settings.Seed = 1
	fit, err := fitcore.Sample(ctx, fitcore.Request{
		Program: fitcore.File{Name: "coin.stan", Content: []byte(`
			data { int tosses; int heads; }
			parameters { real<lower=0, upper=1> p; }
			model { heads ~ binomial(tosses, p); }`)},
		Data:     fitcore.File{Name: "coin.json", Content: []byte(`{"tosses": 12, "heads": 3}`)},
		Settings: settings,
	})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := fit.Summary(ctx, "p")
	if err != nil {
		log.Fatal(err)
	}
	p := summary.Variables[0]
	fmt.Printf("%s is about %.1f, with R-hat %.1f\n", p.Name, p.Mean, p.Rhat)
	// Output: p is about 0.3, with R-hat 1.0
}

// A log density written in Go: a rate with an exponential(1) prior, after counts
// of 4, 6 and 5. The posterior is gamma(16, 4), whose mean is 4 and sd 1.
func ExampleSampleModel() {
	ctx := context.Background()
	settings := fitcore.DefaultSettings()
	settings.Seed = 1
	fit, err := fitcore.SampleModel(ctx, fitcore.Model{
		Parameters: []string{"log_rate"},
		LogDensity: func(x, gradient []float64) float64 {
			rate := math.Exp(x[0])
			gradient[0] = 16 - 4*rate
			return 16*x[0] - 4*rate // 15 events, and 1 for the Jacobian
		},
		Generated: []string{"rate"},
		Generate:  func(x []float64, _ *rand.Rand, values []float64) { values[0] = math.Exp(x[0]) },
	}, fitcore.Request{Settings: settings})
	if err != nil {
		log.Fatal(err)
	}
	summary, err := fit.Summary(ctx, "rate")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.0f, sd %.0f\n", summary.Variables[0].Mean, summary.Variables[0].SD)
	// Output: mean 4, sd 1
}
