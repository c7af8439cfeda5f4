package plots_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/plots"
)

// Three heads in twelve tosses give the posterior beta(4, 10). One of gonum's
// Plotters draws that density over the one that the draws give.
func ExampleFigure_Panels() {
	ctx := context.Background()
	fit, err := fitcore.Sample(ctx, fitcore.Request{
		Program:  fitcore.File{Name: "coin.stan", Content: []byte("parameters { real<lower=0, upper=1> p; } model { 3 ~ binomial(12, p); }")},
		Settings: fitcore.DefaultSettings(),
	})
	if err != nil {
		log.Fatal(err)
	}
	figure, err := plots.Draw(ctx, fit, "posterior", plots.Options{})
	if err != nil {
		log.Fatal(err)
	}

	exact := plotter.NewFunction(distuv.Beta{Alpha: 4, Beta: 10}.Prob)
	exact.Dashes = []vg.Length{3, 2}
	panel := figure.Panels()[0]
	panel.Add(exact)
	panel.Legend.Add("Exact", exact)
	panel.X.Label.Text = "Chance of heads"

	var svg strings.Builder
	if err := figure.Write(&svg, "svg"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(panel.Title.Text, strings.Contains(svg.String(), ">Exact</text>"), strings.Contains(svg.String(), "stroke-dasharray"))
	// Output: p true true
}
