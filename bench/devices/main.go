//go:build linux

// Command devices measures what each of the sampler's devices gains, by fitting
// folders of Stan programs with it and without it.
//
//	go run ./bench/devices bench/models bench/funnels
//	go run ./bench/devices -off twin -each bench/funnels
//
// A twin is NAME.twin.stan, the same posterior rewritten by hand, and is sampled
// without recentring. docs/performance.md explains the measures.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mixwell/mixwell/bench/internal/programs"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// rival is a sampler that the default one is measured against.
type rival struct {
	name, suffix string // of the program's file
	config       sampler.Config
	comparisons  []comparison
}

// comparison holds one program's results with the default sampler and a rival.
type comparison struct {
	program      string
	ours, theirs result
}

// gains returns how many times the rival's bulk and tail ESS per CPU second the default gives.
func (c comparison) gains() (bulk, tail float64) {
	speed := c.theirs.seconds / c.ours.seconds
	return speed * c.ours.bulk / c.theirs.bulk, speed * c.ours.tail / c.theirs.tail
}

func main() {
	off := flag.String("off", strings.Join(sampler.DeviceNames, ","), "the devices to turn off in turn; also plain, and twin")
	only := flag.String("only", "", "fit the programs whose names match this regular expression")
	seeds := flag.Uint64("seeds", 3, "fits of each program with each sampler")
	each := flag.Bool("each", false, "print a row for each program too")
	flag.Parse()
	if err := run(context.Background(), flag.Args(), strings.Split(*off, ","), *only, *seeds, *each); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newRival(name string) (*rival, error) {
	r, bit := &rival{name: name, suffix: ".stan"}, slices.Index(sampler.DeviceNames, name)
	switch {
	case name == "plain":
		r.config.Plain = true
	case name == "twin":
		r.suffix, r.config.Without = ".twin.stan", sampler.Recentring
	case bit >= 0:
		r.config.Without = 1 << bit
	default:
		return nil, fmt.Errorf("there is no device %q", name)
	}
	return r, nil
}

func run(ctx context.Context, folders, off []string, only string, seeds uint64, each bool) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	rivals := make([]*rival, len(off))
	for i, name := range off {
		rivals[i], err = newRival(name)
		if err != nil {
			return err
		}
	}
	if each {
		fmt.Println("| Program | Against | Bulk | Tail | Gradients, thousands | Bulk ESS | CPU, ms | Troubled fits |\n|---|---|---|---|---|---|---|---|")
	}
	for _, folder := range folders {
		paths, err := programs.In(folder)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if !wanted.MatchString(programs.Name(path)) {
				continue
			}
			if err := measure(ctx, path, rivals, seeds); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for i := 0; each && i < len(rivals); i++ {
				rivals[i].printLast()
			}
		}
	}
	fmt.Println("\n| Against | Bulk | Tail | Most gained | Most lost | Troubled fits |\n|---|---|---|---|---|---|")
	for _, r := range rivals {
		r.printTotals()
	}
	return nil
}

// measure lets the samplers take turns, so that a busy machine slows them alike.
func measure(ctx context.Context, path string, rivals []*rival, seeds uint64) error {
	set, _, err := programs.Data(ctx, path)
	if err != nil {
		return err
	}
	m, err := programs.Bind(ctx, path, set)
	if err != nil {
		return err
	}
	names := programs.ParameterNames(m)
	ours, theirs := result{}, make([]result, len(rivals))
	for seed := range seeds {
		if err := ours.fit(ctx, path, set, names, sampler.Config{}, seed); err != nil {
			return err
		}
		for i, r := range rivals {
			if err := theirs[i].fit(ctx, strings.TrimSuffix(path, ".stan")+r.suffix, set, names, r.config, seed); err != nil {
				return fmt.Errorf("%s: %w", r.name, err)
			}
		}
	}
	for i, r := range rivals {
		r.comparisons = append(r.comparisons, comparison{programs.Name(path), ours, theirs[i]})
	}
	return nil
}

func (r *rival) printLast() {
	c := r.comparisons[len(r.comparisons)-1]
	bulk, tail := c.gains()
	n, ours, theirs := float64(c.ours.fits), c.ours, c.theirs
	fmt.Printf("| %s | %s | %.2f | %.2f | %.0f, %.0f | %.0f, %.0f | %.0f, %.0f | %d, %d |\n", c.program, r.name, bulk, tail,
		ours.gradients/n/1e3, theirs.gradients/n/1e3, ours.bulk/n, theirs.bulk/n, ours.seconds/n*1e3, theirs.seconds/n*1e3, ours.troubled, theirs.troubled)
}

func (r *rival) printTotals() {
	var bulks, tails []float64
	ours, theirs := 0, 0
	for _, c := range r.comparisons {
		bulk, tail := c.gains()
		bulks, tails = append(bulks, bulk), append(tails, tail)
		ours, theirs = ours+c.ours.troubled, theirs+c.theirs.troubled
	}
	if len(bulks) == 0 {
		return
	}
	most, least := floats.MaxIdx(bulks), floats.MinIdx(bulks)
	fmt.Printf("| %s | %.2f | %.2f | %.2f (%s) | %.2f (%s) | %d, %d |\n", r.name, stat.GeometricMean(bulks, nil), stat.GeometricMean(tails, nil),
		bulks[most], r.comparisons[most].program, bulks[least], r.comparisons[least].program, ours, theirs)
}
