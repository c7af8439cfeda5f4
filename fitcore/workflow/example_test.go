package workflow_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
)

// Two formulas are fitted, and compared by cross-validation.
func ExampleCompare() {
	ctx := context.Background()
	table := "dose,growth\n"
	for dose := range 30 {
		table += fmt.Sprintf("%d,%.2f\n", dose, 2*float64(dose)+3*math.Sin(float64(dose*dose)))
	}
	var fits []*fitcore.Fit
	for name, formula := range map[string]string{"constant": "growth ~ 1", "linear": "growth ~ dose"} {
		fit, err := fitcore.Sample(ctx, fitcore.Request{
			Name:    name,
			Data:    fitcore.File{Name: "growth.csv", Content: []byte(table)},
			Formula: &fitcore.Formula{Text: formula},
		})
		if err != nil {
			log.Fatal(err)
		}
		fits = append(fits, fit)
	}
	comparison, err := workflow.Compare(ctx, fits...)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the best is", comparison.Models[0].Name)
	// Output: the best is linear
}
