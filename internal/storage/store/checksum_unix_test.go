//go:build unix

package store_test

import (
	"fmt"
	"math"
	"syscall"
	"testing"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workspace"
	"github.com/mixwell/mixwell/internal/storage/store"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// leastCPU returns the least CPU time that the process spends on work in so many tries.
func leastCPU(b *testing.B, tries int, work func() error) float64 {
	least := math.Inf(1)
	for range tries {
		var before, after syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
		must(b, work())
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
		least = min(least, float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano()))
	}
	return least
}

// BenchmarkChecksums gives the share of checksums in the CPU time of a fit and of
// its summary, for models so cheap that storage counts the most. Whole fits vary
// by more than that share, so the work for checksums is timed apart: for a fit,
// summing its tiles, from memory and not from cache as a fit has them; for a
// summary, reading its variables with checksums less reading them without.
func BenchmarkChecksums(b *testing.B) {
	for _, size := range []int{10, 2000} {
		b.Run(fmt.Sprint(size, " parameters"), func(b *testing.B) {
			var shares [2]float64
			for b.Loop() {
				ofFit, ofSummary := checksumShares(b, size)
				shares[0], shares[1] = shares[0]+ofFit, shares[1]+ofSummary
			}
			b.ReportMetric(100*shares[0]/float64(b.N), "%-of-fit")
			b.ReportMetric(100*shares[1]/float64(b.N), "%-of-summary")
		})
	}
}

func checksumShares(b *testing.B, size int) (ofFit, ofSummary float64) {
	ctx, folder := b.Context(), b.TempDir()
	ws, err := workspace.Open(ctx, workspace.Options{Workspace: folder})
	must(b, err)
	defer ws.Close()
	s, err := store.Open(ctx, folder, "")
	must(b, err)
	defer s.Close()

	program := fmt.Appendf(nil, `parameters { vector[%d] x; } model { x ~ std_normal(); }`, size)
	var f *fitcore.Fit
	fitting := leastCPU(b, 1, func() (err error) {
		f, err = ws.Fit(ctx, fitcore.Request{Name: "m", Program: fitcore.File{Content: program}}, nil)
		return err
	})
	summarising := leastCPU(b, 1, func() error {
		_, err := f.Summary(ctx)
		return err
	})
	record, err := s.ByName(ctx, "m")
	must(b, err)
	sum, err := s.Summing(ctx, record.Run)
	must(b, err)

	const tries, batch = 10, 64 // a summary reads about so many variables at once
	room := make([]float64, batch*f.Chains()*f.Length())
	read := func() error {
		tiles, err := s.Tiles(ctx, record.Run, store.Sampling, 0)
		for first := len(f.Variables()) - size; first < len(f.Variables()) && err == nil; first += batch {
			_, err = tiles.Columns(ctx, first, min(batch, tiles.Width-first), room)
		}
		return err
	}
	checked := leastCPU(b, tries, read)
	_, err = s.DB().ExecContext(ctx, `UPDATE tiles SET checksums = NULL`)
	must(b, err)
	return leastCPU(b, tries, sum) / fitting, (checked - leastCPU(b, tries, read)) / summarising
}
