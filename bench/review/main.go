//go:build unix

// Command review measures how often the review names a known misfit first, how often it
// finds one in a right model, and what it costs beside the fit.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stats/review/scenarios"
)

func main() {
	tables := flag.Int("tables", 100, "tables to simulate for each right model")
	rows := flag.Int("rows", 400, "rows in each")
	first := flag.Uint64("seed", 1, "seed of the first")
	misfits := flag.Int("misfits", 30, "the same for each scenario with a misfit")
	only := flag.String("only", "", "run the scenarios whose name or misfit has this text")
	draws := flag.Int("draws", 1000, "warm-up iterations, and draws, in each chain")
	verbose := flag.Bool("v", false, "print the findings of each table that is misjudged")
	flag.Parse()
	fmt.Println("| Scenario | Misfit | Named first | Review ÷ fit, in CPU time | Instead |\n|---|---|---|---|---|")
	for _, s := range scenarios.All {
		if !strings.Contains(s.Name+" "+s.Want(), *only) {
			continue
		}
		tables := tables
		if s.Want() != scenarios.None {
			tables = misfits
		}
		named := map[string]int{}
		var fitting, reviewing time.Duration
		for table := range uint64(*tables) {
			settings := fitcore.DefaultSettings()
			settings.Seed, settings.Warmup, settings.Draws = *first+table, *draws, *draws
			r := fitcore.Request{
				Data: fitcore.File{Name: "table.csv", Content: s.Table(*rows, settings.Seed)}, Settings: settings,
				Formula: &fitcore.Formula{Text: s.Formula, Family: s.Family, Priors: s.Priors},
			}
			started := cpuTime()
			fit, err := fitcore.Sample(context.Background(), r)
			if err != nil {
				log.Fatal(s.Name, ": ", err)
			}
			fitted := cpuTime()
			review, err := workflow.ReviewOf(context.Background(), fit)
			if err != nil {
				log.Fatal(s.Name, ": ", err)
			}
			fitting, reviewing = fitting+fitted-started, reviewing+cpuTime()-fitted
			kind := scenarios.None
			if len(review.Findings) > 0 {
				kind = string(review.Findings[0].Kind)
			}
			named[kind]++
			if *verbose && kind != s.Want() {
				for _, f := range review.Findings {
					log.Printf("%s, seed %d: %s (%.0f)", s.Name, settings.Seed, f.Title, f.Weight)
				}
			}
		}
		var others []string
		for _, kind := range slices.Sorted(maps.Keys(named)) {
			if kind != s.Want() {
				others = append(others, fmt.Sprint(kind, " ", named[kind]))
			}
		}
		fmt.Printf("| %s | %s | %d of %d | %.2f | %s |\n", s.Name, s.Want(), named[s.Want()], *tables, reviewing.Seconds()/fitting.Seconds(), strings.Join(others, ", "))
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
