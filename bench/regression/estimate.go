//go:build linux

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mixwell/mixwell/fitcore/workflow"
)

//go:embed marginaleffects.R
var marginaleffectsScript string

// contrasted has continuous predictors, so that no two rows can be merged.
var contrasted = simulation{"contrast", "y ~ .", "bernoulli", 5000, 5, 0}

// compareEstimates times a whole process that gives an average contrast, over the fitted rows and over a million others.
func (b bench) compareEstimates() error {
	table, err := contrasted.write(b.folder)
	if err != nil {
		return err
	}
	mixwell := []string{b.mixwell, "--workspace", filepath.Join(b.folder, "estimates"), "--format", "json"}
	if _, err := execute(append(mixwell, "fit", table, "--formula", contrasted.formula, "--family", contrasted.family, "--seed", "1", "--name", "m")...); err != nil {
		return err
	}
	command := slices.Concat(mixwell, []string{"estimate", "m", "--contrast", "x1", "--values", "0,1"})
	ours, err := execute(command...)
	if err != nil {
		return err
	}
	var answer workflow.Estimates
	if err := json.Unmarshal(ours.output, &answer); err != nil {
		return err
	}
	script := filepath.Join(b.folder, "marginaleffects.R")
	if err := os.WriteFile(script, []byte(marginaleffectsScript), 0o600); err != nil {
		return err
	}
	theirs, err := execute("Rscript", script, table)
	if err != nil {
		return err
	}
	var theirCPU, theirMedian float64
	if _, err := fmt.Sscan(string(theirs.output), &theirCPU, &theirMedian); err != nil {
		return fmt.Errorf("read the result of marginaleffects, %q: %w", theirs.output, err)
	}
	fmt.Printf("An average contrast over %d rows: mixwell %.4f in %.3f CPU s and %.0f MB; marginaleffects %.4f in %.2f CPU s and %.0f MB. The ratio of the times is %.0f.\n",
		contrasted.rows, answer.Rows[0].Median, ours.cpu, ours.megabytes, theirMedian, theirCPU, theirs.megabytes, theirCPU/ours.cpu)

	population := contrasted
	population.rows = 1_000_000
	table, err = population.write(b.folder)
	if err != nil {
		return err
	}
	ours, err = execute(append(command, "--newdata", table)...)
	if err != nil {
		return err
	}
	fmt.Printf("Over %d new rows: mixwell %.1f CPU s and %.0f MB.\n", population.rows, ours.cpu, ours.megabytes)
	return nil
}
