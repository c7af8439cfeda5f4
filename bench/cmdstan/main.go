//go:build linux

// Command cmdstan fits a folder of Stan programs with CmdStan and with mixwell,
// in one run and with each one's default settings, and prints how they compare.
//
//	go run ./bench/cmdstan -cmdstan DIR -mixwell BINARY bench/models
//
// NAME.stan takes its data from NAME.json, or from the transformed data of
// NAME.data.stan. docs/performance.md explains the measures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/mixwell/mixwell/bench/internal/programs"
)

type options struct {
	cmdstan, mixwell, work, kernels string
	only                            *regexp.Regexp
	seeds                           int
}

func main() {
	var o options
	flag.StringVar(&o.cmdstan, "cmdstan", os.Getenv("CMDSTAN"), "CmdStan's folder, with make and its compiler on PATH")
	flag.StringVar(&o.mixwell, "mixwell", "mixwell", "the binary to measure")
	flag.StringVar(&o.work, "work", "", "keep CmdStan's results in this folder and reuse them; for tuning, since the two are then not measured in one run")
	flag.StringVar(&o.kernels, "also", "", "also measure mixwell with this kernel set, such as go")
	flag.IntVar(&o.seeds, "seeds", 3, "run both samplers with each seed from 1 to this")
	only := flag.String("only", "", "run the models whose names match this regular expression")
	flag.Parse()
	var err error
	o.only, err = regexp.Compile(*only)
	if err == nil {
		err = run(context.Background(), o, flag.Args())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, folders []string) (err error) {
	if len(folders) != 1 || o.cmdstan == "" {
		return errors.New("give -cmdstan DIR and one folder of programs; -help lists the flags")
	}
	if o.work == "" {
		o.work, err = os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(o.work)
	}
	o.work, err = filepath.Abs(o.work)
	if err != nil {
		return err
	}
	paths, err := programs.In(folders[0])
	if err != nil {
		return err
	}
	// The first build makes the precompiled header, which no user waits for twice.
	if _, err := o.build(ctx, filepath.Join(o.work, "first"), []byte("model {}")); err != nil {
		return err
	}
	printHeader(o)
	var rows []row
	for _, program := range paths {
		name := programs.Name(program)
		if !o.only.MatchString(name) {
			continue
		}
		r, err := measure(ctx, o, name, program)
		if err != nil {
			fmt.Printf("| %s | failed: %s |\n", name, strings.SplitN(err.Error(), "\n", 2)[0])
			continue
		}
		r.print()
		rows = append(rows, r)
	}
	printTotals(rows)
	return nil
}

func measure(ctx context.Context, o options, name, program string) (row, error) {
	r := row{name: name}
	m, err := loadModel(ctx, program, filepath.Join(o.work, name))
	if err != nil {
		return r, err
	}
	defer os.Remove(m.path("model"))
	for m.seed = 1; m.seed <= o.seeds; m.seed++ {
		theirs, err := o.measureCmdStan(ctx, m)
		if err != nil {
			return r, fmt.Errorf("CmdStan: %w", err)
		}
		ours, err := o.measureMixwell(ctx, m)
		if err != nil {
			return r, fmt.Errorf("mixwell: %w", err)
		}
		r.theirs, r.ours = append(r.theirs, theirs), append(r.ours, ours)
		if o.kernels != "" {
			other, err := o.sampleMixwell(ctx, m, "MIXWELL_KERNELS="+o.kernels)
			if err != nil {
				return r, fmt.Errorf("mixwell with the kernels %s: %w", o.kernels, err)
			}
			r.other = append(r.other, other)
		}
	}
	return r, nil
}
