//go:build unix

package fitcore

import (
	"fmt"
	"syscall"
	"testing"
)

// cpuSeconds returns the CPU time that the process spends on work.
func cpuSeconds(b *testing.B, work func() error) float64 {
	var before, after syscall.Rusage
	noError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	noError(b, work())
	noError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano()) / 1e9
}

// BenchmarkChecksums gives the share of checksums in the CPU time of a fit and of
// its summary, for models so cheap that storage counts the most. Whole fits vary
// by more than that share, so the same draws are read with and without checksums.
// For a fit the figure is an upper bound: adding checksums to stored draws also
// updates their rows one by one.
func BenchmarkChecksums(b *testing.B) {
	for _, size := range []int{10, 2000} {
		b.Run(fmt.Sprint(size, " parameters"), func(b *testing.B) {
			ws, ctx := emptyWorkspace(b), b.Context()
			r := Request{Replace: true, Program: File{"m.stan", fmt.Appendf(nil, `parameters { vector[%d] x; } model { x ~ std_normal(); }`, size)}}
			var fitting, summarising, writing, reading float64
			for b.Loop() {
				var f *Fit
				fitting += cpuSeconds(b, func() (err error) {
					f, err = ws.Fit(ctx, r, nil)
					return err
				})
				summarising += cpuSeconds(b, func() error {
					_, err := f.Summary(ctx)
					return err
				})
				scan := func() error {
					ws.open = nil
					f, err := ws.Get(ctx, "m")
					if err != nil {
						return err
					}
					return f.scan(ctx, f.Parameters(), func(int, [][]float64) error { return nil })
				}
				reading += cpuSeconds(b, scan)
				_, err := ws.store.DB().ExecContext(ctx, `UPDATE tiles SET checksums = NULL; UPDATE entries SET checksum = NULL; UPDATE fits SET checksum = NULL`)
				noError(b, err)
				reading -= cpuSeconds(b, scan)
				writing -= cpuSeconds(b, func() error { return ws.store.CheckDraws(ctx, f.run) })
				writing += cpuSeconds(b, func() error { return ws.store.AddChecksums(ctx) })
				noError(b, ws.Delete(ctx, "m"))
				_, err = ws.EmptyBin(ctx)
				noError(b, err)
			}
			b.ReportMetric(100*writing/fitting, "%-of-fit")
			b.ReportMetric(100*reading/summarising, "%-of-summary")
		})
	}
}
