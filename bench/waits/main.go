//go:build linux

// Command waits times each command, plot and page of mixwell on a small fit, on
// one with many rows and on one with many variables. With -memory it measures
// their peak resident memory, on larger fits.
//
//	go run ./bench/waits -mixwell BINARY
//
// Each starts in a new process, with nothing cached in the workspace.
// docs/performance.md has the results.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/mixwell/mixwell/bench/internal/cputime"
	"github.com/mixwell/mixwell/plots"
)

type bench struct {
	mixwell, work, keep string
	only                *regexp.Regexp
	wall, memory        bool
	over                int
}

// commands are timed on each input to which they apply. MODEL stands for the
// arguments that give its model, SETTINGS for those of its sampler, ./ for its folder and OUT for a new file.
var commands = []struct{ name, args string }{
	{"list", "list"},
	{"fit", "fit MODEL SETTINGS --name new --seed 1"},
	{"check, design", "CHECK"},
	{"summary", "summary a"},
	{"summary --all", "summary a --all"},
	{"diagnose", "diagnose a"},
	{"ask", "ask a sigma>1"},
	{"regression", "regression a"},
	{"predict", "predict a --newdata ./table.csv"},
	{"recovery", "recovery a"},
	{"coverage", "coverage a"},
	{"loo", "loo a"},
	{"compare", "compare a b"},
	{"prior", "prior a"},
	{"sensitivity", "sensitivity a"},
	{"crossvalidate", "crossvalidate a --folds 2 --seed 1"},
	{"simulate", "simulate a --name fake --seed 1"},
	{"table", "table a --output OUT.xlsx"},
	{"report", "report a --output OUT.html"},
	{"report of two", "report a b --output OUT.html"},
	{"export stan-csv", "export a --to stan-csv --output OUT"},
	{"export csv", "export a --to csv --output OUT.csv"},
	{"export parquet", "export a --to parquet --output OUT.parquet"},
	{"export bundle", "export a --to bundle --output OUT.zip"},
	{"import stan-csv", "import ./stan-csv --name new"},
	{"import csv", "import ./draws.csv --name new"},
	{"import parquet", "import ./draws.parquet --name new"},
	{"import bundle", "import ./bundle.zip --name new"},
	{"plot as PNG", "plot a trace --output OUT.png"},
	{"plot as PDF", "plot a trace --output OUT.pdf"},
}

func main() {
	var b bench
	flag.StringVar(&b.mixwell, "mixwell", "mixwell", "the binary")
	flag.StringVar(&b.work, "work", "", "a folder that keeps the inputs and their fits for the next run")
	flag.StringVar(&b.keep, "keep", "", "a folder for all that is printed and written, by which to compare two binaries")
	flag.BoolVar(&b.wall, "wall", false, "measure wall time instead of CPU time")
	flag.BoolVar(&b.memory, "memory", false, "measure megabytes instead of milliseconds, on larger inputs")
	flag.IntVar(&b.over, "over", 0, "leave out the rows that take less than this on every input")
	only := flag.String("only", "", "a regular expression for the rows to time")
	flag.Parse()
	var err error
	b.only, err = regexp.Compile(*only)
	if err == nil {
		err = b.run(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "waits:", err)
		os.Exit(1)
	}
}

func (b bench) run(ctx context.Context) (err error) {
	if b.work == "" {
		b.work, err = os.MkdirTemp("", "waits")
		if err != nil {
			return err
		}
		defer os.RemoveAll(b.work)
	}
	inputs, err := b.prepare(ctx)
	if err != nil {
		return err
	}
	unit := "Milliseconds"
	if b.memory {
		unit = "Megabytes"
	}
	fmt.Printf("| %s |", unit)
	for _, in := range inputs {
		fmt.Printf(" %s |", in.name)
	}
	fmt.Printf("\n|---|%s\n", strings.Repeat("--:|", len(inputs)))
	row := func(name string, measure func(in input, out string) (string, error)) {
		if err == nil && b.only.MatchString(name) {
			err = b.row(name, inputs, measure)
		}
	}
	command := func(name, args string) {
		row(name, func(in input, out string) (string, error) { return b.timeCommand(ctx, in, args, out) })
	}
	for _, c := range commands {
		command(c.name, c.args)
	}
	for _, kind := range plots.Kinds() {
		args := "plot a " + kind.Name + " --output OUT.svg"
		if kind.Group == plots.Comparison {
			args += " --with b"
		}
		command("plot "+kind.Name, args)
	}
	for _, path := range pages {
		row("page "+path, func(in input, out string) (string, error) { return b.timePage(ctx, in, path, out) })
	}
	return err
}

// row measures one thing on a fresh copy of each input's workspace.
func (b bench) row(name string, inputs []input, measure func(in input, out string) (string, error)) error {
	line, scratch, longest := "| "+name+" |", filepath.Join(b.work, "out"), 0
	for _, in := range inputs {
		folder := cmp.Or(b.keep, scratch)
		out := filepath.Join(folder, in.name+"-"+regexp.MustCompile(`\W+`).ReplaceAllString(name, "-"))
		if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(out), os.MkdirAll(folder, 0o755), in.copyWorkspace()); err != nil {
			return err
		}
		cell, err := measure(in, out)
		if err != nil {
			return fmt.Errorf("%s, %s: %w", name, in.name, err)
		}
		line += " " + cell + " |"
		if first, err := strconv.Atoi(strings.Fields(cell)[0]); err == nil {
			longest = max(longest, first)
		}
	}
	if longest >= b.over {
		fmt.Println(line)
	}
	return nil
}

func (b bench) command(ctx context.Context, workspace string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, b.mixwell, append([]string{"--workspace", workspace}, args...)...)
}

// timeCommand gives a dash for a command that mixwell refuses, as it does those that do not apply.
func (b bench) timeCommand(ctx context.Context, in input, args, out string) (string, error) {
	printed, err := os.Create(out + ".txt")
	if err != nil {
		return "", err
	}
	defer printed.Close()
	cmd := b.command(ctx, in.path(workingCopy), in.expand(args, out)...)
	cmd.Stdout, cmd.Stderr = printed, printed
	started := time.Now()
	if err := cmd.Run(); err != nil {
		if cmd.ProcessState.ExitCode() == 1 {
			return "-", nil
		}
		return "", err
	}
	if b.memory {
		return megabytes(cmd.ProcessState), nil
	}
	if b.wall {
		return milliseconds(time.Since(started)), nil
	}
	return milliseconds(cputime.Of(cmd.ProcessState)), nil
}

// megabytes returns the peak resident memory of a process that has ended. Linux
// starts it at the peak of this one, so the commands are measured before the pages.
func megabytes(state *os.ProcessState) string {
	return fmt.Sprint(state.SysUsage().(*syscall.Rusage).Maxrss >> 10)
}

func milliseconds(d time.Duration) string {
	return fmt.Sprint(d.Round(time.Millisecond).Milliseconds())
}
