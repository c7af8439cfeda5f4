//go:build linux

// Command regression measures formula fits beside R, in one run: effective draws
// per CPU second against rstanarm, a table of a million rows against read.csv and
// lm, and an average contrast against marginaleffects. It needs Rscript on PATH, with
// the packages rstanarm, posterior and marginaleffects.
//
//	go run ./bench/regression -mixwell BINARY
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/mixwell/mixwell/fitcore"

	"github.com/mixwell/mixwell/bench/internal/cputime"
)

//go:embed rstanarm.R
var rstanarmScript string

type bench struct {
	mixwell, folder string
}

// run is what one process printed and consumed.
type run struct {
	output         []byte
	cpu, megabytes float64
}

func execute(command ...string) (run, error) {
	cmd := exec.Command(command[0], command[1:]...)
	var messages strings.Builder
	cmd.Stderr = &messages
	output, err := cmd.Output()
	if err != nil {
		return run{}, fmt.Errorf("%s: %w: %s", command[0], err, messages.String())
	}
	state := cmd.ProcessState
	return run{output, cputime.Of(state).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024}, nil
}

// fit times a whole process in a fresh workspace, from reading the table to printing the summary.
func (b bench) fit(c simulation, table string) (run, error) {
	workspace := filepath.Join(b.folder, "workspace")
	defer os.RemoveAll(workspace)
	return execute(b.mixwell, "--workspace", workspace, "fit", table, "--formula", c.formula, "--family", c.family, "--seed", "1", "--format", "json")
}

// compare prints one case, and returns mixwell's effective draws per CPU second over rstanarm's.
func (b bench) compare(c simulation) (float64, error) {
	table, err := c.write(b.folder)
	if err != nil {
		return 0, err
	}
	ours, err := b.fit(c, table)
	if err != nil {
		return 0, err
	}
	var summary fitcore.Summary
	if err := json.Unmarshal(ours.output, &summary); err != nil {
		return 0, err
	}
	ess := math.Inf(1)
	for _, v := range summary.Variables {
		if v.Name != "lp__" {
			ess = min(ess, float64(v.ESSBulk))
		}
	}
	script := filepath.Join(b.folder, "rstanarm.R")
	if err := os.WriteFile(script, []byte(rstanarmScript), 0o600); err != nil {
		return 0, err
	}
	theirs, err := execute("Rscript", script, table, c.formula, c.family)
	if err != nil {
		return 0, err
	}
	var theirCPU, theirESS float64
	if _, err := fmt.Sscan(string(theirs.output), &theirCPU, &theirESS); err != nil {
		return 0, fmt.Errorf("read rstanarm's result %q: %w", theirs.output, err)
	}
	ratio := ess / ours.cpu / (theirESS / theirCPU)
	fmt.Printf("| %s | %d | %.2f | %.0f | %.2f | %.0f | %.0f |\n", c.name, c.rows, ours.cpu, ess, theirCPU, theirESS, ratio)
	return ratio, nil
}

func (b bench) compareAll() error {
	fmt.Println("| Model | Rows | mixwell CPU s | ESS | rstanarm CPU s | ESS | Ratio of ESS per CPU s |\n|---|--:|--:|--:|--:|--:|--:|")
	logSum, least := 0.0, math.Inf(1)
	for _, c := range simulations {
		ratio, err := b.compare(c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		logSum, least = logSum+math.Log(ratio), min(least, ratio)
	}
	fmt.Printf("\nGeometric mean %.0f, least %.0f.\n\n", math.Exp(logSum/float64(len(simulations))), least)
	return nil
}

func (b bench) compareLarge() error {
	table, err := large.write(b.folder)
	if err != nil {
		return err
	}
	ours, err := b.fit(large, table)
	if err != nil {
		return err
	}
	theirs, err := execute("Rscript", "-e", "invisible(lm(y ~ ., read.csv(commandArgs(TRUE)[1])))", table)
	if err != nil {
		return err
	}
	fmt.Printf("%d rows of %d predictors: mixwell %.1f CPU s and %.0f MB; read.csv and lm %.1f CPU s and %.0f MB.\n",
		large.rows, large.predictors, ours.cpu, ours.megabytes, theirs.cpu, theirs.megabytes)
	return nil
}

func measure(mixwell, only string) error {
	folder, err := os.MkdirTemp("", "regression")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	b := bench{mixwell, folder}
	for _, part := range []struct {
		name    string
		compare func() error
	}{{"rstanarm", b.compareAll}, {"large", b.compareLarge}, {"estimates", b.compareEstimates}} {
		if err == nil && (only == "" || only == part.name) {
			err = part.compare()
		}
	}
	return err
}

func main() {
	mixwell := flag.String("mixwell", "mixwell", "the binary to measure")
	only := flag.String("only", "", `"rstanarm", "large" or "estimates", to run one part`)
	flag.Parse()
	if err := measure(*mixwell, *only); err != nil {
		log.Fatal(err)
	}
}
